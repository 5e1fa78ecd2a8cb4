#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/view/widening.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Widening&);

}  // namespace cudachunk::kernels::cuda

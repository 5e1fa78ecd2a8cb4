#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/infer/conversion.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Conversion&);

}  // namespace cudachunk::kernels::cuda

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/common/gathering.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Gathering&);

}  // namespace cudachunk::kernels::cuda

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/convolve/weighting.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Weighting&);
template int for_each(CUstream_st*, std::size_t, const ItemWeighting&);

}  // namespace cudachunk::kernels::cuda

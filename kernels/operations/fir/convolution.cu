#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/fir/convolution.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Convolution<float, float>&);
template int for_each(CUstream_st*, std::size_t, const Convolution<float, Pair>&);
template int for_each(CUstream_st*, std::size_t, const Convolution<Pair, float>&);
template int for_each(CUstream_st*, std::size_t, const Convolution<Pair, Pair>&);

}  // namespace cudachunk::kernels::cuda

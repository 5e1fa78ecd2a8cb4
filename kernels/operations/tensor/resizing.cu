#include "kernels/operations/common/tiles.cuh"
#include "kernels/operations/tensor/resizing.hpp"

namespace cudachunk::kernels::cuda {

template int for_each_tile(CUstream_st*, std::size_t, const Resizing<RgbPixels<1>>&);
template int for_each_tile(CUstream_st*, std::size_t, const Resizing<RgbPixels<2>>&);
template int for_each_tile(CUstream_st*, std::size_t, const Resizing<YuvPixels<1>>&);
template int for_each_tile(CUstream_st*, std::size_t, const Resizing<YuvPixels<2>>&);

}  // namespace cudachunk::kernels::cuda

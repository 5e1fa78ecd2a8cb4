#include "kernels/operations/common/tiles.cuh"
#include "kernels/operations/fir/direct.hpp"

namespace cudachunk::kernels::cuda {

template int for_each_tile(CUstream_st*, std::size_t, const SlidingSums<float, float>&);
template int for_each_tile(CUstream_st*, std::size_t, const SlidingSums<float, Pair>&);
template int for_each_tile(CUstream_st*, std::size_t, const SlidingSums<Pair, float>&);
template int for_each_tile(CUstream_st*, std::size_t, const SlidingSums<Pair, Pair>&);
template int for_each_tile(CUstream_st*, std::size_t, const SharedSums<float, float>&);
template int for_each_tile(CUstream_st*, std::size_t, const SharedSums<float, Pair>&);
template int for_each_tile(CUstream_st*, std::size_t, const SharedSums<Pair, float>&);
template int for_each_tile(CUstream_st*, std::size_t, const SharedSums<Pair, Pair>&);

}  // namespace cudachunk::kernels::cuda

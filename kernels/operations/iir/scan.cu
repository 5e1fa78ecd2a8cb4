#include "kernels/operations/common/tiles.cuh"
#include "kernels/operations/iir/scan.hpp"

namespace cudachunk::kernels::cuda {

template int for_each_tile(CUstream_st*, std::size_t, const SampleScan<1>&);
template int for_each_tile(CUstream_st*, std::size_t, const SampleScan<2>&);
template int for_each_tile(CUstream_st*, std::size_t, const StateScan&);

}  // namespace cudachunk::kernels::cuda

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/fft/framing.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Framing&);
template int for_each(CUstream_st*, std::size_t, const Folding<float>&);
template int for_each(CUstream_st*, std::size_t, const Folding<Pair>&);
template int for_each(CUstream_st*, std::size_t, const Delivering&);
template int for_each(CUstream_st*, std::size_t, const Overlapping&);

}  // namespace cudachunk::kernels::cuda

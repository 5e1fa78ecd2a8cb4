#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/fft/framing.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Framing&);
template int for_each(CUstream_st*, std::size_t, const Delivering&);

}  // namespace cudachunk::kernels::cuda

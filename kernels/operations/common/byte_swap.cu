#include "kernels/operations/common/byte_order.hpp"
#include "kernels/operations/common/for_each.cuh"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const ByteSwap<std::uint16_t>&);
template int for_each(CUstream_st*, std::size_t, const ByteSwap<std::uint32_t>&);
template int for_each(CUstream_st*, std::size_t, const ByteSwap<std::uint64_t>&);

}  // namespace cudachunk::kernels::cuda

#include "kernels/operations/common/for_each.cuh"
#include "kernels/unpack/jobs.hpp"
#include "kernels/unpack/lz4_check.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const store::Lz4Checking&);
template int for_each(CUstream_st*, std::size_t, const store::Copying&);
template int for_each(CUstream_st*, std::size_t, const store::Unshuffling<1>&);
template int for_each(CUstream_st*, std::size_t, const store::Unshuffling<2>&);
template int for_each(CUstream_st*, std::size_t, const store::Unshuffling<4>&);
template int for_each(CUstream_st*, std::size_t, const store::Unshuffling<8>&);
template int for_each(CUstream_st*, std::size_t, const store::Placing&);

}  // namespace cudachunk::kernels::cuda

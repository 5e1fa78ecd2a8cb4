#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/mel/banding.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Banding&);

}  // namespace cudachunk::kernels::cuda

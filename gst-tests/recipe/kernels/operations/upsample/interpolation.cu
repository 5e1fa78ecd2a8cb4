#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/upsample/interpolation.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Interpolation&);

}  // namespace cudachunk::kernels::cuda

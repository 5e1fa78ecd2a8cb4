#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Accumulation&);
template int for_each(CUstream_st*, std::size_t, const Fold&);

}  // namespace cudachunk::kernels::cuda

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Accumulation<double>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Exact>&);
template int for_each(CUstream_st*, std::size_t, const Fold<double>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Exact>&);

}  // namespace cudachunk::kernels::cuda

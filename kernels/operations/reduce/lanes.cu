#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Accumulation<Plain<double>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Plain<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Squares<1>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Squares<2>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Moments<1>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Moments<2>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Located<double>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Located<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Plain<double>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Plain<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Squares<1>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Squares<2>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Moments<1>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Moments<2>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Located<double>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Located<Exact>>&);

}  // namespace cudachunk::kernels::cuda

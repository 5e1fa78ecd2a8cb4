#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels::cuda {

template int for_each(CUstream_st*, std::size_t, const Accumulation<Sum<double>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Extreme<double>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Sum<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Extreme<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Squares<1>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Squares<2>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Moments<1>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Moments<2>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Located<double>>&);
template int for_each(CUstream_st*, std::size_t, const Accumulation<Located<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Sum<double>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Extreme<double>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Sum<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Extreme<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Squares<1>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Squares<2>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Moments<1>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Moments<2>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Located<double>>&);
template int for_each(CUstream_st*, std::size_t, const Fold<Located<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Sum<double>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Extreme<double>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Sum<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Extreme<Exact>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Squares<1>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Squares<2>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Moments<1>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Moments<2>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Located<double>>&);
template int for_each(CUstream_st*, std::size_t, const Pooling<Located<Exact>>&);

}  // namespace cudachunk::kernels::cuda

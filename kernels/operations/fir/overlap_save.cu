#include "kernels/operations/common/tiles.cuh"
#include "kernels/operations/fir/overlap_save.hpp"

namespace cudachunk::kernels::cuda {

template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<1, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<2, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<4, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<8, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<16, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<32, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<64, Pass::kFromInput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<64, Pass::kForward>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<64, Pass::kInverse>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<2, Pass::kToOutput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<4, Pass::kToOutput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<8, Pass::kToOutput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<16, Pass::kToOutput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<32, Pass::kToOutput>&);
template int for_each_tile(CUstream_st*, std::size_t, const OuterStage<64, Pass::kToOutput>&);
template int for_each_tile(CUstream_st*, std::size_t, const InnerStages<Task::kWhole>&);
template int for_each_tile(CUstream_st*, std::size_t, const InnerStages<Task::kBetween>&);
template int for_each_tile(CUstream_st*, std::size_t, const InnerStages<Task::kResponse>&);
template int for_each_tile(CUstream_st*, std::size_t, const Spoiling&);

}  // namespace cudachunk::kernels::cuda

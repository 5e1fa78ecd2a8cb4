#include <algorithm>

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/common/rearrange.hpp"
#include "kernels/operations/interval.hpp"

namespace cudachunk::kernels::cuda {
namespace {

template <class Word>
constexpr int kSide = sizeof(Word) > 4 ? 32 : 64;

template <class Word>
__global__ void __launch_bounds__(kJobThreads)
    turn_tiles(const __grid_constant__ Transposition job, Divisor across, Divisor down,
               std::size_t tiles) {
  constexpr int kTile = kSide<Word>;
  constexpr int kLines = kJobThreads / kTile;
  // The extra word puts the words of a row in different banks.
  __shared__ Word tile[kTile][kTile + 1];
  const int x = threadIdx.x % kTile;
  const int y = threadIdx.x / kTile;
  for (std::size_t number = blockIdx.x; number < tiles; number += gridDim.x) {
    const auto [rest, tile_column] = across.divide(number);
    const auto [matrix, tile_row] = down.divide(rest);
    const std::int64_t row = tile_row * kTile;
    const std::int64_t column = tile_column * kTile;
    const int rows = min(job.rows.extent - row, std::size_t{kTile});
    const int columns = min(job.columns.extent - column, std::size_t{kTile});

    const std::uint8_t* from = job.from + job.inputs.offset(matrix) + (row + x) * job.rows.stride +
                               (column + y) * job.columns.stride;
    Word words[kTile / kLines]{};
#pragma unroll
    for (int k = 0; k < kTile / kLines; ++k) {
      if (x < rows && y + k * kLines < columns)
        words[k] = *reinterpret_cast<const Word*>(from + k * kLines * job.columns.stride);
    }
#pragma unroll
    for (int k = 0; k < kTile / kLines; ++k) tile[y + k * kLines][x] = words[k];
    __syncthreads();

    std::uint8_t* to = job.to + job.outputs.offset(matrix) + (row + y) * job.output_row_stride +
                       (column + x) * sizeof(Word);
#pragma unroll
    for (int line = 0; line < kTile; line += kLines) {
      if (x < columns && y + line < rows)
        *reinterpret_cast<Word*>(to + line * job.output_row_stride) = tile[x][y + line];
    }
    __syncthreads();
  }
}

}  // namespace

template <class Word>
int transpose(CUstream_st* stream, const Transposition& job) {
  if (job.matrices == 0) return load_kernel(turn_tiles<Word>);
  const std::size_t across = parts_of(job.columns.extent, kSide<Word>);
  const std::size_t down = parts_of(job.rows.extent, kSide<Word>);
  const std::size_t tiles = job.matrices * down * across;
  turn_tiles<Word>
      <<<static_cast<unsigned>(std::min(tiles, kMostJobBlocks)), kJobThreads, 0, stream>>>(
          job, Divisor{across}, Divisor{down}, tiles);
  return cudaGetLastError();
}

template int transpose<std::uint8_t>(CUstream_st*, const Transposition&);
template int transpose<std::uint16_t>(CUstream_st*, const Transposition&);
template int transpose<std::uint32_t>(CUstream_st*, const Transposition&);
template int transpose<std::uint64_t>(CUstream_st*, const Transposition&);
template int transpose<Word128>(CUstream_st*, const Transposition&);

template int for_each(CUstream_st*, std::size_t, const Picking<std::uint8_t>&);
template int for_each(CUstream_st*, std::size_t, const Picking<std::uint16_t>&);
template int for_each(CUstream_st*, std::size_t, const Picking<std::uint32_t>&);
template int for_each(CUstream_st*, std::size_t, const Picking<std::uint64_t>&);
template int for_each(CUstream_st*, std::size_t, const Picking<Word128>&);

}  // namespace cudachunk::kernels::cuda

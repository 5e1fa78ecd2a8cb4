// CUB's histograms do not fit: they leave the top edge out, round otherwise than NumPy, and take
// neither groups nor more than four columns.

#include "kernels/operations/common/for_each.cuh"
#include "kernels/operations/interval.hpp"
#include "kernels/operations/reduce/counting.hpp"

namespace cudachunk::kernels::cuda {
namespace {

constexpr std::size_t kMostSharedBins = 48 * 1024 / sizeof(unsigned);

// A block counts one part of one histogram's rows in shared memory, and then adds its counts.
__global__ void __launch_bounds__(kJobThreads)
    count_in_blocks(const __grid_constant__ Counting job, Divisor parts, std::size_t part_rows) {
  extern __shared__ unsigned counts[];
  const Terms& terms = job.terms;
  const auto [rest, column] = job.columns.divide(blockIdx.x);
  const auto [group, part] = parts.divide(rest);
  const std::uint64_t first = terms.first_of(group) + part * part_rows;
  const std::uint64_t end = min(first + part_rows, terms.end_of(group));
  if (first >= end) return;

  for (int bin = threadIdx.x; bin < job.bins; bin += kJobThreads) counts[bin] = 0;
  __syncthreads();
  terms.visit<double, 1>(column, first + threadIdx.x, kJobThreads, end,
                         [&](std::array<double, 1> x, std::uint64_t /*row*/) {
                           if (const int bin = job.bin_of(x[0]); bin >= 0)
                             atomicAdd(counts + bin, 1U);
                         });
  __syncthreads();
  Counting::Count* totals = job.counts_of(group, column);
  for (int bin = threadIdx.x; bin < job.bins; bin += kJobThreads) {
    if (counts[bin] != 0) atomicAdd(totals + bin, Counting::Count{counts[bin]});
  }
}

}  // namespace

int count(CUstream_st* stream, const Counting& job) {
  const Terms& terms = job.terms;
  if (terms.rows == 0) {
    const int status = load_kernel(count_in_blocks);
    return status != 0 ? status : for_each(stream, 0, job);
  }
  const auto bins = static_cast<std::size_t>(job.bins);
  const std::size_t rows = std::min(terms.rows, terms.group);
  if (bins > kMostSharedBins || rows < std::max(bins, 4 * kJobThreads))
    return for_each(stream, terms.rows * terms.columns, job);
  const std::size_t part_rows = std::max(64 * kJobThreads, 16 * bins);
  const std::size_t parts = parts_of(rows, part_rows);
  count_in_blocks<<<static_cast<unsigned>(terms.groups() * parts * terms.columns), kJobThreads,
                    bins * sizeof(unsigned), stream>>>(job, Divisor{parts}, part_rows);
  return cudaGetLastError();
}

}  // namespace cudachunk::kernels::cuda

#pragma once

#include <cstddef>

namespace cudachunk::kernels::cuda {

inline constexpr std::size_t kJobThreads = 256;

template <class Job>
__global__ void run_job(std::size_t count, const Job job) {
  for (std::size_t index = blockIdx.x * kJobThreads + threadIdx.x; index < count;
       index += gridDim.x * kJobThreads)
    job(index);
}

template <class Job>
int for_each(CUstream_st* stream, std::size_t count, const Job& job) {
  constexpr std::size_t kMostBlocks = std::size_t{1} << 20;
  if (count == 0) {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, run_job<Job>);
  }
  const std::size_t blocks = (count - 1) / kJobThreads + 1;
  run_job<<<static_cast<unsigned>(blocks < kMostBlocks ? blocks : kMostBlocks), kJobThreads, 0,
            stream>>>(count, job);
  return cudaGetLastError();
}

}  // namespace cudachunk::kernels::cuda

#pragma once

#include <algorithm>
#include <cstddef>

namespace cudachunk::kernels::cuda {

inline constexpr std::size_t kJobThreads = 256;
inline constexpr std::size_t kMostJobBlocks = std::size_t{1} << 20;

template <class Function>
int load_kernel(Function* kernel) {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, kernel);
}

template <class Job>
__global__ void run_job(std::size_t count, const __grid_constant__ Job job) {
  for (std::size_t index = blockIdx.x * kJobThreads + threadIdx.x; index < count;
       index += gridDim.x * kJobThreads)
    job(index);
}

template <class Job>
int for_each(CUstream_st* stream, std::size_t count, const Job& job) {
  if (count == 0) return load_kernel(run_job<Job>);
  const std::size_t blocks = (count - 1) / kJobThreads + 1;
  run_job<<<static_cast<unsigned>(std::min(blocks, kMostJobBlocks)), kJobThreads, 0, stream>>>(
      count, job);
  return cudaGetLastError();
}

}  // namespace cudachunk::kernels::cuda

#pragma once

#include "kernels/operations/common/for_each.cuh"

namespace cudachunk::kernels::cuda {

template <class Job>
struct DeviceThreads {
  template <class Step>
  __host__ __device__ __forceinline__ void each([[maybe_unused]] Step step) {
#ifdef __CUDA_ARCH__
    step(static_cast<int>(threadIdx.x), local);
    __syncthreads();
#endif
  }

  typename Job::Local local{};
};

template <class Job>
__global__ __launch_bounds__(Job::kThreads) void run_tile(std::size_t first,
                                                          const __grid_constant__ Job job) {
  __shared__ typename Job::Shared shared;
  DeviceThreads<Job> threads;
  job(first + blockIdx.x, shared, threads);
}

template <class Job>
int for_each_tile(CUstream_st* stream, std::size_t count, const Job& job) {
  if (count == 0) return load_kernel(run_tile<Job>);
  for (std::size_t first = 0; first < count; first += kMostJobBlocks) {
    const auto blocks = static_cast<unsigned>(std::min(count - first, kMostJobBlocks));
    run_tile<<<blocks, Job::kThreads, 0, stream>>>(first, job);
  }
  return cudaGetLastError();
}

}  // namespace cudachunk::kernels::cuda

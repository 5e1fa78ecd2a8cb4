// Kernels whose threads work together on a tile, from a function object that both back ends run.
//
// A job has `kThreads`, the types `Shared` and `Local`, and the call `job(tile, shared, threads)`.
// All threads run that call alike. Whatever differs among them goes into steps:
// `threads.each(step)` calls `step(thread, local)` for each, and ends when all have. `Shared`
// starts undefined, and each `Local` as zeros.
#pragma once

#include <array>

#include "config.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::kernels {

/// For a `Shared` or a `Local` that a job does not need.
struct Nothing {};

namespace cuda {
/// A .cu file beside each job instantiates it, from tiles.cuh. A count of 0 only loads the kernel.
template <class Job>
int for_each_tile(CUstream_st* stream, std::size_t count, const Job& job);
}  // namespace cuda

/// On the host, the threads take turns in each step.
template <class Job>
struct HostThreads {
  template <class Step>
  void each(Step step) {
    for (int thread = 0; thread < Job::kThreads; ++thread) step(thread, locals[thread]);
  }

  std::array<typename Job::Local, Job::kThreads> locals{};
};

/// Enqueues the job for each tile below `count`, in any order.
template <class Job>
void for_each_tile(Stream& stream, std::size_t count, const Job& job) {
  Kernel kernel{.host = [count, job] {
    typename Job::Shared shared{};
    for (std::size_t tile = 0; tile < count; ++tile) {
      HostThreads<Job> threads;
      job(tile, shared, threads);
    }
  }};
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    kernel.cuda = [&](CUstream_st* handle) { return cuda::for_each_tile(handle, count, job); };
  }
  stream.launch(std::move(kernel));
}

/// A kernel's first launch may otherwise wait for other streams.
template <class... Jobs>
void load_tile_jobs(Stream& stream) {
  (for_each_tile(stream, 0, Jobs{}), ...);
}

}  // namespace cudachunk::kernels

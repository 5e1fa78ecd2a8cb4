// Kernels with one thread for each index, from a function object that both back ends run.
#pragma once

#include "config.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::kernels {

namespace cuda {
/// A .cu file beside each job instantiates it, from for_each.cuh. A count of 0 only loads the
/// kernel.
template <class Job>
int for_each(CUstream_st* stream, std::size_t count, const Job& job);
}  // namespace cuda

/// The host's form of for_each(), for a job that has a better one on a GPU.
template <class Job>
Kernel host_loop(std::size_t count, const Job& job) {
  return {.host = [count, job] {
    for (std::size_t index = 0; index < count; ++index) job(index);
  }};
}

/// Enqueues `job(index)` for each index below `count`, in any order.
template <class Job>
void for_each(Stream& stream, std::size_t count, const Job& job) {
  Kernel kernel = host_loop(count, job);
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    kernel.cuda = [&](CUstream_st* handle) { return cuda::for_each(handle, count, job); };
  }
  stream.launch(std::move(kernel));
}

/// A kernel's first launch may otherwise wait for other streams.
template <class... Jobs>
void load_jobs(Stream& stream) {
  (for_each(stream, 0, Jobs{}), ...);
}

}  // namespace cudachunk::kernels

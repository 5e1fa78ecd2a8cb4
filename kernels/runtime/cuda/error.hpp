#pragma once

#include <cuda_runtime_api.h>

namespace cudachunk {

/// Clears the runtime's last error and throws a DeviceError that says what to do about it.
[[noreturn]] void throw_cuda_error(cudaError_t status, const char* action);

/// `action` completes the phrase "CUDA could not ...".
inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw_cuda_error(status, action);
}

}  // namespace cudachunk

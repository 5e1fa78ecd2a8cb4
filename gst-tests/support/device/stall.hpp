// Kernels that only take time, and one that faults.
#pragma once

#include <chrono>

#include "kernels/runtime/device.hpp"

namespace cudachunk::test {

/// Keeps the stream busy for `duration`, or until `*release`, in pinned memory, is not zero.
void stall(Stream& stream, std::chrono::nanoseconds duration, int* release = nullptr);

/// Writes to an illegal address, which breaks CUDA for the whole process.
void fault(Stream& stream);

namespace cuda {
int stall(CUstream_st* stream, long long nanoseconds, const int* release);
int fault(CUstream_st* stream);
}  // namespace cuda

}  // namespace cudachunk::test

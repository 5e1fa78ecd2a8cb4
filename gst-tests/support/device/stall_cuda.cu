#include "gst-tests/support/device/stall.hpp"

namespace cudachunk::test::cuda {
namespace {

__device__ long long now() {
  long long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void spin(long long nanoseconds, const volatile int* release) {
  const long long end = now() + nanoseconds;
  while (now() < end && (release == nullptr || *release == 0)) __nanosleep(500);
}

__global__ void write_to(int* address) { *address = 1; }

}  // namespace

int stall(CUstream_st* stream, long long nanoseconds, const int* release) {
  spin<<<1, 1, 0, stream>>>(nanoseconds, release);
  return cudaGetLastError();
}

int fault(CUstream_st* stream) {
  write_to<<<1, 1, 0, stream>>>(nullptr);
  return cudaGetLastError();
}

}  // namespace cudachunk::test::cuda

#include "gst-tests/support/device/stall.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "config.hpp"

namespace cudachunk::test {

using namespace std::chrono_literals;

void stall(Stream& stream, std::chrono::nanoseconds duration, int* release) {
  Kernel kernel{.host = [=] {
    const auto end = Clock::now() + duration;
    while (Clock::now() < end && (release == nullptr || std::atomic_ref{*release} == 0)) {
      std::this_thread::sleep_until(std::min(end, Clock::now() + 1ms));
    }
  }};
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    kernel.cuda = [=](CUstream_st* handle) {
      return cuda::stall(handle, duration.count(), release);
    };
  }
  stream.launch(std::move(kernel));
}

void fault([[maybe_unused]] Stream& stream) {
  if constexpr (CUDACHUNK_HAVE_CUDA) stream.launch({.cuda = cuda::fault});
}

}  // namespace cudachunk::test

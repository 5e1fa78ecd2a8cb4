#pragma once

#include "kernels/runtime/device.hpp"

namespace cudachunk {

/// An NVTX range on this thread, under which Nsight groups the CUDA calls made meanwhile.
/// It costs next to nothing without a profiler, and does nothing in a build without NVTX.
class ProfilerRange : Immovable {
 public:
  explicit ProfilerRange(const char* name) noexcept;
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible): not with NVTX.
};

}  // namespace cudachunk

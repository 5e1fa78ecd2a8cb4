// Memory that comes from outside any pipeline.
#pragma once

#include <functional>
#include <span>

#include "plugins/memory/memory.hpp"

namespace cudachunk {

/// For a `device_id` of the C API. Each device has one, so that stages keep their pools.
[[nodiscard]] Placement outside_placement(int device_id);

/// Device memory over `bytes`, which the work so far on `stream` fills. `release` runs on the
/// watcher's thread when the memory is gone and all work on it has ended; never if this throws.
[[nodiscard]] MemoryPtr wrap_outside(int device_id, std::span<std::byte> bytes, CUstream_st* stream,
                                     std::function<void()> release);

}  // namespace cudachunk

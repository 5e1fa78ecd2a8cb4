#pragma once

#include <mutex>
#include <vector>

#include "kernels/runtime/fence.hpp"

namespace cudachunk {

enum class Access : std::uint8_t { kRead, kWrite };

/// The last write to a block of device memory, and the reads since. Thread-safe.
///
/// It orders device work, not host threads: whoever writes must be the block's only user from
/// asking for the conflicts until adding its own fence.
class AccessLog {
 public:
  /// What must end before a new access of this kind starts.
  [[nodiscard]] std::vector<Fence> conflicts(Access access) const;

  /// Notes an access that ends at `fence`, and that was ordered after its conflicts.
  void add(Access access, Fence fence);

  /// Blocks the host until an access of this kind is safe.
  void wait(Access access) const;

  /// Whether every access so far has ended.
  [[nodiscard]] bool idle() const;

 private:
  mutable std::mutex mutex_;
  Fence writer_;
  std::vector<Fence> readers_;  // The latest of each stream.
};

}  // namespace cudachunk

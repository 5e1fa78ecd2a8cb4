#pragma once

#include <array>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// A copy of the latest items of a run, for outputs that later chunks complete.
class HeldItems {
 public:
  HeldItems() = default;
  HeldItems(const std::shared_ptr<Device>& device, Stream& stream);

  void clear() noexcept { count_ = 0; }
  [[nodiscard]] Window before(const Items& chunk) const { return {chunk, data_, count_}; }

  /// Enqueues the copy of the window's last `count` items, in place of those held so far.
  void keep(Stream& stream, const Window& window, std::size_t count);

 private:
  std::array<Workspace, 2> sides_;  // One is read while the other is written.
  const std::uint8_t* data_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace cudachunk::kernels

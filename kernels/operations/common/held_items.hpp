#pragma once

#include <array>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// A copy of the latest items of a run, for outputs that later chunks complete.
class HeldItems {
 public:
  HeldItems() = default;
  explicit HeldItems(const std::shared_ptr<Device>& device)
      : sides_{Workspace{device}, Workspace{device}} {}

  void clear() noexcept { count_ = 0; }
  [[nodiscard]] Window before(const Items& chunk) const { return {chunk, data_, count_}; }

  /// Enqueues what makes the last `count` items of before(chunk) the held ones.
  void keep(Stream& stream, const Items& chunk, std::size_t count);

 private:
  // New items are appended on the first side. When that is full, those that stay move to the
  // other, so each is copied only a few times however long it is held.
  std::array<Workspace, 2> sides_;
  std::uint8_t* data_ = nullptr;
  std::size_t count_ = 0;
  std::size_t room_ = 0;  // Bytes from `data_` to the end of its side.
};

}  // namespace cudachunk::kernels

// Device memory that only one stream uses, so that it needs no log.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "kernels/runtime/block_pool.hpp"
#include "kernels/series/window.hpp"

namespace cudachunk::kernels {

class Workspace {
 public:
  explicit Workspace(std::shared_ptr<Device> device) : device_{std::move(device)} {}

  /// Room for `count` values. Growing loses the contents, and waits for the stream.
  template <class T>
  [[nodiscard]] T* reserve(Stream& stream, std::size_t count) {
    return reinterpret_cast<T*>(reserve_bytes(stream, count * sizeof(T)));
  }

  /// Holds the numbers as floats of `parts` each. For set-up: it waits.
  [[nodiscard]] const float* fill(Stream& stream, const Numbers& numbers, int parts);

 private:
  std::byte* reserve_bytes(Stream& stream, std::size_t bytes);

  std::shared_ptr<Device> device_;
  std::unique_ptr<Block> block_;
};

/// The latest items of a run, as floats.
class History {
 public:
  explicit History(const std::shared_ptr<Device>& device)
      : sides_{Workspace{device}, Workspace{device}} {}

  void clear() noexcept { kept_ = 0; }
  [[nodiscard]] Window before(const Series& now) const { return {now, data_, kept_}; }

  /// Replaces the history with the last `count` items up to the end of `now`, and returns them.
  const float* keep(Stream& stream, const Series& now, std::size_t count);

 private:
  std::array<Workspace, 2> sides_;  // One is read while the other is written.
  const float* data_ = nullptr;
  std::size_t kept_ = 0;
};

}  // namespace cudachunk::kernels

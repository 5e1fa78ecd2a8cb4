// A chunk while it is still on the host.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/runtime/block_pool.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

class Input;

/// A run of a chunk's bytes. Without `data`, a run of zeros.
struct Piece {
  const std::byte* data = nullptr;
  std::size_t size = 0;
  const Block* pinned = nullptr;  ///< The block that has the bytes, if DMA can reach them.
  std::shared_ptr<const Input> owner;
};

struct Cut {
  BufferPtr metadata;  ///< The buffer to be, still without memory.
  std::vector<Piece> pieces;
  std::size_t size = 0;
  Clock::time_point arrival = Clock::now();  ///< Of the oldest byte.
};

/// An input buffer, mapped for as long as pieces of it live. Each memory is mapped alone,
/// because mapping the buffer would merge them in a copy.
class Input : Immovable, public std::enable_shared_from_this<Input> {
 public:
  /// Memory counts as pinned if that back end pinned it.
  Input(BufferPtr buffer, Backend backend);

  [[nodiscard]] GstBuffer* buffer() const noexcept { return buffer_.get(); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Appends a range of the buffer, which must lie within it.
  void append_to(Cut& cut, std::size_t offset, std::size_t size) const;

 private:
  struct Mapping : Immovable {
    Mapping() = default;
    ~Mapping();

    GstMapInfo map{};
    const Block* pinned = nullptr;
  };

  BufferPtr buffer_;
  Mapping only_;                  // Nearly every buffer has one memory, which needs no vector.
  std::vector<Mapping> several_;  // One for each memory otherwise.
  std::span<Mapping> mappings_;
  std::size_t size_ = 0;
};

}  // namespace cudachunk

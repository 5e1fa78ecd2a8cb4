#pragma once

#include <deque>
#include <memory>
#include <span>

#include "plugins/elements/upload/cut.hpp"
#include "plugins/elements/upload/stamper.hpp"

namespace cudachunk {

/// Turns buffers of any size into chunks of whole units. It holds references, so that a chunk's
/// bytes can be staged in one go by several threads; only small buffers are copied as they come.
/// Not thread-safe.
class Gatherer {
 public:
  /// `chunk_bytes` is a multiple of the format's unit. Copies go to memory from `allocator`.
  Gatherer(const Format& format, std::size_t chunk_bytes, Backend backend, GstAllocator* allocator);

  /// Whether `next` may be merged with what is held. If not, take all before adding it.
  [[nodiscard]] bool continues(GstBuffer* next) const;
  /// Whether `next` starts afresh, so that a unit begun before it can never be completed.
  [[nodiscard]] bool restarts(GstBuffer* next) const;

  /// Unless it `continues`, no more than a part of a unit may be held.
  void add(BufferPtr buffer, bool continues, Clock::time_point now);

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }
  [[nodiscard]] bool has_unit() const noexcept { return bytes_ >= unit_; }
  [[nodiscard]] bool has_chunk() const noexcept { return has_chunks(1); }
  [[nodiscard]] bool has_two_chunks() const noexcept { return has_chunks(2); }

  /// When the oldest and the newest of the held bytes came. Something must be held.
  [[nodiscard]] Clock::time_point oldest() const { return entries_.front().arrival; }
  [[nodiscard]] Clock::time_point newest() const noexcept { return newest_; }

  /// The next chunk, which is short unless has_chunk(). There must be a unit.
  [[nodiscard]] Cut take();

  /// Whether any of upstream's buffers may be held.
  [[nodiscard]] bool borrows() const noexcept { return borrows_ && !entries_.empty(); }
  /// Replaces those with copies, for a source that waits to get its buffers back.
  void stop_borrowing();

 private:
  struct Entry {
    std::shared_ptr<const Input> input;
    Extent rest;
    Clock::time_point arrival;
    std::size_t dropped = 0;  // Leading bytes that a copy left out.
    bool borrowed = true;
    std::span<std::uint8_t> room;  // Of a slab that small buffers are still appended to.
  };

  [[nodiscard]] bool has_chunks(std::size_t count) const noexcept;
  void append_to_slab(BufferPtr buffer, std::size_t size, Clock::time_point now);

  Stamper stamper_;
  std::size_t unit_;
  std::size_t chunk_bytes_;
  Backend backend_;
  GstAllocator* allocator_;
  std::deque<Entry> entries_;
  Clock::time_point newest_;
  bool borrows_ = false;
  std::size_t bytes_ = 0;
  std::uint64_t position_ = 0;  // Of the next byte to be added.
};

}  // namespace cudachunk

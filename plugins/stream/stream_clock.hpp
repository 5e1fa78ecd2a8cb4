#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/operations/cadence.hpp"
#include "plugins/stream/item_rate.hpp"

namespace cudachunk {

/// Where a stage's input is, and when: the number of each item in the whole stream, and its time.
/// For the streaming thread.
class StreamClock {
 public:
  StreamClock() { gst_segment_init(&segment_, GST_FORMAT_UNDEFINED); }

  void set_format(const Format& format);
  /// Takes every serialised event.
  void note(GstEvent* event);
  /// The number of the item from which the segment counts: a shard's first.
  void set_origin(std::uint64_t item) noexcept { origin_ = item; }
  void note_flush() noexcept { sought_ = true; }

  /// The number in the stream of the first of a buffer's `count` items. It follows seeks and
  /// shards, so that a result does not depend on where playing began.
  [[nodiscard]] std::uint64_t advance(GstBuffer* buffer, std::size_t count);

  /// None unless the buffer has a time, in a segment of time.
  [[nodiscard]] GstClockTime stream_time(GstBuffer* buffer) const;
  /// How long so many items last; 0 if the format has no rate.
  [[nodiscard]] GstClockTime duration_of(std::uint64_t items) const {
    return rate_.duration_of(items);
  }
  /// The buffer's offset and its end, for the same items with `bytes` each.
  [[nodiscard]] std::pair<guint64, guint64> offsets_of(GstBuffer* buffer, std::size_t bytes) const;

  // The rest counts items from the start of a run. Those asked for must not go back.

  /// Remembers the times of a buffer with `count` items. The run has `taken` of them, from its
  /// item `first` on. Outputs start at every `step`th item.
  void remember(GstBuffer* buffer, std::uint64_t first, std::uint64_t count,
                kernels::Interval taken, std::uint64_t step);
  void forget_run() { starts_.clear(); }
  /// The time of an item at which an output starts.
  [[nodiscard]] GstClockTime time_of(std::uint64_t item);
  /// Gives `output` the time and the duration of the items from `first` to `end`.
  void stamp(GstBuffer* output, std::uint64_t first, std::uint64_t end);

 private:
  struct Times {
    std::uint64_t first = 0;
    std::uint64_t count = 1;
    GstClockTime pts = GST_CLOCK_TIME_NONE;
    GstClockTime duration = GST_CLOCK_TIME_NONE;
    std::uint64_t skipped = 0;  // Items of the buffer before `first`.
  };

  [[nodiscard]] GstClockTime time_by(const Times& buffer, std::uint64_t item) const;

  std::size_t item_bytes_ = 1;
  ItemRate rate_;
  bool is_audio_ = false;
  bool has_exact_times_ = false;  // Each item has its own, rather than a share of its buffer's.

  GstSegment segment_{};
  std::optional<std::uint64_t> new_start_;  // In bytes, of a segment that has had no buffer yet.
  bool sought_ = false;
  std::uint64_t origin_ = 0;
  std::uint64_t next_ = 0;

  std::deque<Times> starts_;  // The buffers in which outputs start that are still to come.
  Times latest_;
};

}  // namespace cudachunk

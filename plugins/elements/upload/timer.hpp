#pragma once

#include <mutex>

#include "plugins/elements/upload/intake.hpp"
#include "plugins/stream/item_rate.hpp"

namespace cudachunk {

/// Gives times to tensors that have a rate, as a raw parser does: it counts their items, and puts
/// a segment of time in the place of one of bytes. Any other stream passes as it is.
///
/// The first five members are called in the stream's order, by one thread at a time.
class Timer {
 public:
  void reset();
  void set_intake(const Intake& intake);
  /// The number of a shard's first item. Times count from the start of the whole stream.
  void set_origin(std::uint64_t item);
  /// Takes every other serialised event.
  [[nodiscard]] EventPtr note(EventPtr event);
  /// A chunk that has a time keeps it, and later ones count on from there.
  [[nodiscard]] BufferPtr stamp(BufferPtr chunk);

  /// Takes events on their way upstream. A seek in time becomes one in the source's bytes.
  [[nodiscard]] EventPtr convert_seek(EventPtr event) const;
  /// Answers a query for the duration or for seeking in time from what upstream says of bytes.
  [[nodiscard]] bool answer(GstQuery* query, GstPad* sink_pad) const;

 private:
  struct Scale {
    [[nodiscard]] GstClockTime time_of(std::uint64_t bytes) const;
    [[nodiscard]] std::uint64_t bytes_at(GstClockTime time) const;

    ItemRate rate;
    std::size_t item_bytes = 1;
    std::uint64_t origin = 0;
    bool replaces_bytes = false;  // The source's segment is in bytes, and ours in time.
  };

  [[nodiscard]] Scale scale() const;

  mutable std::mutex mutex_;  // Held to change the next, and to read it out of the stream's order.
  Scale scale_;
  GstClockTime anchor_ = GST_CLOCK_TIME_NONE;  // None unless the segment is in time.
  std::uint64_t items_ = 0;                    // Since the anchor.
};

}  // namespace cudachunk

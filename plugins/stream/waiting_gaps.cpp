#include "plugins/stream/waiting_gaps.hpp"

namespace cudachunk {

void WaitingGaps::add(EventPtr gap, std::uint64_t outputs) {
  if (gaps_.empty() || gaps_.back().first != outputs) {
    gaps_.emplace_back(outputs, std::move(gap));
    return;
  }
  GstClockTime start = 0;
  GstClockTime time = 0;
  GstClockTime duration = 0;
  gst_event_parse_gap(gaps_.back().second.get(), &start, nullptr);
  gst_event_parse_gap(gap.get(), &time, &duration);
  if (start < time)
    gap.reset(gst_event_new_gap(start,
                                time - start + (GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0)));
  gaps_.back().second = std::move(gap);
}

EventPtr WaitingGaps::take(std::uint64_t outputs) {
  if (gaps_.empty() || gaps_.front().first > outputs) return nullptr;
  EventPtr gap = std::move(gaps_.front().second);
  gaps_.pop_front();
  return gap;
}

}  // namespace cudachunk

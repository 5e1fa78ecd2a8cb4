#include "plugins/core/item_clock.hpp"

namespace cudachunk {

void ItemClock::note(GstBuffer* buffer, std::uint64_t first, std::uint64_t count) {
  latest_ = {first, count, buffer->pts, buffer->duration};
  if ((step_ - first % step_) % step_ < count) starts_.push_back(latest_);
}

GstClockTime ItemClock::time_by(const Mark& mark, std::uint64_t item) const {
  if (!GST_CLOCK_TIME_IS_VALID(mark.pts) || item < mark.first) return GST_CLOCK_TIME_NONE;
  if (rate_ != 0)
    return mark.pts + gst_util_uint64_scale_int_round(item - mark.first, GST_SECOND, rate_);
  if (!GST_CLOCK_TIME_IS_VALID(mark.duration))
    return item < mark.first + mark.count ? mark.pts : GST_CLOCK_TIME_NONE;
  return mark.pts + gst_util_uint64_scale_round(item - mark.first, mark.duration, mark.count);
}

void ItemClock::stamp(GstBuffer* output, std::uint64_t first, std::uint64_t end) {
  while (starts_.size() > 1 && starts_[1].first <= first) starts_.pop_front();
  if (starts_.empty()) return;
  output->pts = time_by(starts_.front(), first);
  const Mark* last = &latest_;
  for (auto mark = starts_.rbegin(); last->first > end && mark != starts_.rend(); ++mark)
    last = &*mark;
  const GstClockTime stop = time_by(*last, end);
  const bool known = GST_CLOCK_TIME_IS_VALID(stop) && stop >= output->pts &&
                     (rate_ != 0 || GST_CLOCK_TIME_IS_VALID(last->duration));
  output->duration = known ? stop - output->pts : GST_CLOCK_TIME_NONE;
}

}  // namespace cudachunk

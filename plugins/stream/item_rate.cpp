#include "plugins/stream/item_rate.hpp"

#include <algorithm>

namespace cudachunk {
namespace {

std::uint64_t rounded_down(long double value) {
  return static_cast<std::uint64_t>(std::min<long double>(value, G_MAXUINT64));
}

}  // namespace

ItemRate::ItemRate(const Format& format)
    : ItemRate{std::visit(
          Overloaded{[](const TensorFormat& tensor) { return ItemRate{tensor.rate}; },
                     [](const GstAudioInfo& audio) { return ItemRate(audio.rate); },
                     [](const GstVideoInfo& video) { return ItemRate(video.fps_n, video.fps_d); }},
          format)} {}

GstClockTime ItemRate::time_of(std::uint64_t items) const {
  return is_known() ? rounded_down(items * period_ / items_ + 0.5L) : 0;
}

GstClockTime ItemRate::duration_of(std::uint64_t items) const {
  return is_known() ? rounded_down(items * period_ / items_) : 0;
}

std::uint64_t ItemRate::item_at(GstClockTime time) const {
  return rounded_down(time * items_ / period_ + 0.5L);
}

}  // namespace cudachunk

#include "plugins/elements/upload/stamper.hpp"

#include <algorithm>

#include "plugins/stream/metadata.hpp"

namespace cudachunk {
namespace {

// Flags that speak of a buffer's first byte, of its last, and of all of it.
constexpr guint kLeading = GST_BUFFER_FLAG_DISCONT | GST_BUFFER_FLAG_RESYNC;
constexpr guint kTrailing = GST_BUFFER_FLAG_MARKER;
constexpr guint kLasting =
    ~(kLeading | kTrailing | GST_BUFFER_FLAG_TAG_MEMORY | (GST_MINI_OBJECT_FLAG_LAST - 1));

guint flags_of(std::span<const Extent> extents) {
  guint flags = 0;
  bool all_gap = true;
  for (const Extent& extent : extents) {
    const guint own = GST_BUFFER_FLAGS(extent.buffer);
    flags |= own & (kLasting | (extent.begin == 0 ? kLeading : 0) |
                    (extent.end == extent.size ? kTrailing : 0));
    all_gap = all_gap && (own & GST_BUFFER_FLAG_GAP) != 0;
  }
  // Flags differ only where a unit straddles two buffers. GAP lets consumers skip the bytes.
  return all_gap ? flags : flags & ~GST_BUFFER_FLAG_GAP;
}

}  // namespace

Stamper::Stamper(const Format& format) : unit_{unit_bytes(format)} {
  if (const auto* audio = std::get_if<GstAudioInfo>(&format)) rate_ = audio->rate;
  const auto* tensor = std::get_if<TensorFormat>(&format);
  has_rate_ = rate_ != 0 || (tensor != nullptr && tensor->rate != 0);
}

std::uint64_t Stamper::units_before(const Extent& extent, std::size_t at) const {
  return (extent.position + at) / unit_ - extent.position / unit_;
}

GstClockTime Stamper::time_at(const Extent& extent, std::size_t at, GstClockTime start) const {
  if (at == 0 || !GST_CLOCK_TIME_IS_VALID(start)) return start;
  if (rate_ == 0) return GST_CLOCK_TIME_NONE;
  return start + gst_util_uint64_scale_int_round(units_before(extent, at), GST_SECOND, rate_);
}

std::uint64_t Stamper::offset_at(const Extent& extent, std::size_t at) const {
  const std::uint64_t first = GST_BUFFER_OFFSET(extent.buffer);
  const std::uint64_t last = GST_BUFFER_OFFSET_END(extent.buffer);
  if (at == 0) return first;
  if (at == extent.size) return last;
  if (first == GST_BUFFER_OFFSET_NONE) return first;
  // File sources count bytes, whatever the caps; audio elements count frames.
  if (last - first == extent.size) return first + at;
  const std::uint64_t units = units_before(extent, extent.size);
  return rate_ != 0 || last - first == units ? first + units_before(extent, at)
                                             : GST_BUFFER_OFFSET_NONE;
}

GstClockTime Stamper::duration_of(std::span<const Extent> extents, GstClockTime pts) const {
  const Extent& last = extents.back();
  if (rate_ != 0 && GST_CLOCK_TIME_IS_VALID(pts) && GST_BUFFER_PTS_IS_VALID(last.buffer)) {
    const GstClockTime start = GST_BUFFER_PTS(last.buffer);
    const GstClockTime end = last.end == last.size && GST_BUFFER_DURATION_IS_VALID(last.buffer)
                                 ? start + GST_BUFFER_DURATION(last.buffer)
                                 : time_at(last, last.end, start);
    return std::max(end, pts) - pts;
  }
  GstClockTime sum = 0;
  for (const Extent& extent : extents) {
    const bool whole = extent.begin == 0 && extent.end == extent.size;
    if (!whole || !GST_BUFFER_DURATION_IS_VALID(extent.buffer)) return GST_CLOCK_TIME_NONE;
    sum += GST_BUFFER_DURATION(extent.buffer);
  }
  return sum;
}

bool Stamper::continues(const Extent& last, GstBuffer* next) const {
  const guint before = GST_BUFFER_FLAGS(last.buffer);
  const guint after = GST_BUFFER_FLAGS(next);
  if (((before | after) & (kLeading | kTrailing)) != 0 || ((before ^ after) & kLasting) != 0 ||
      has_content_metas(last.buffer) || has_content_metas(next)) {
    return false;
  }
  if (rate_ == 0) return true;
  const GstClockTime expected = time_at(last, last.size, GST_BUFFER_PTS(last.buffer));
  const GstClockTime actual = GST_BUFFER_PTS(next);
  if (!GST_CLOCK_TIME_IS_VALID(expected) || !GST_CLOCK_TIME_IS_VALID(actual)) {
    return expected == actual;
  }
  // Less than half a frame is rounding, not a jump.
  return std::max(expected, actual) - std::min(expected, actual) <
         GstClockTime{GST_SECOND} / 2 / rate_;
}

// A chunk can hold a minute of audio, which would make a change of settings heard minutes late.
std::size_t Stamper::worth_merging(GstBuffer* buffer) const {
  constexpr int kChunksPerSecond = 10;
  if (rate_ == 0 || !GST_BUFFER_PTS_IS_VALID(buffer)) return SIZE_MAX;
  return unit_ * std::max(1, rate_ / kChunksPerSecond);
}

BufferPtr Stamper::stamp(std::span<const Extent> extents) const {
  BufferPtr chunk{gst_buffer_new()};
  const Extent& first = extents.front();
  // Without a rate, a time can be kept but not derived: take the first that starts in the chunk.
  const Extent& timed = !has_rate_ && first.begin != 0 && extents.size() > 1 ? extents[1] : first;
  GST_BUFFER_PTS(chunk.get()) = time_at(timed, timed.begin, GST_BUFFER_PTS(timed.buffer));
  GST_BUFFER_DTS(chunk.get()) = time_at(timed, timed.begin, GST_BUFFER_DTS(timed.buffer));
  GST_BUFFER_DURATION(chunk.get()) = duration_of(extents, GST_BUFFER_PTS(chunk.get()));
  GST_BUFFER_OFFSET(chunk.get()) = offset_at(first, first.begin);
  GST_BUFFER_OFFSET_END(chunk.get()) = offset_at(extents.back(), extents.back().end);
  GST_BUFFER_FLAG_SET(chunk.get(), flags_of(extents));
  for (const Extent& extent : extents) {
    if (extent.begin == 0) copy_content_metas(extent.buffer, chunk.get());
  }
  return chunk;
}

}  // namespace cudachunk

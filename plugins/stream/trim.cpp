#include "plugins/stream/trim.hpp"

#include "plugins/format/caps.hpp"
#include "plugins/stream/segments.hpp"

namespace cudachunk {

Shard Trim::narrow(Shard shard, Interval wanted) {
  kept_.reset();
  if (!shard.whole || wanted == shard.items || !shard.items.covers(wanted)) return shard;
  const Interval part = wanted.within(shard.items);
  kept_ = Interval{part.first - shard.items.first, part.end - shard.items.first};
  item_bytes_ = shard.whole->item_bytes;
  shard.set_items(wanted);
  return shard;
}

EventPtr Trim::note(EventPtr event) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START) kept_.reset();
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event.get(), &caps);
    is_video_ = mentions(caps, kVideoMedia);
    double rate = 0;
    gst_structure_get_double(gst_caps_get_structure(caps, 0), "rate", &rate);
    rate_ = ItemRate{rate};
  }
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEGMENT) return event;
  next_ = start_in_bytes(event.get()).value_or(0) / item_bytes_;
  if (!kept_) return event;
  return convert_byte_segment(std::move(event), [&, kept = *kept_](std::uint64_t bytes) {
    return (kept.clamp(bytes / item_bytes_) - kept.first) * item_bytes_;
  });
}

BufferPtr Trim::cut(BufferPtr buffer) {
  const std::size_t size = gst_buffer_get_size(buffer.get());
  if (!kept_ || size == 0) return buffer;
  const Interval all{next_, next_ + (is_video_ ? 1 : size / item_bytes_)};
  next_ = all.end;
  const Interval part = kept_->within(all);
  if (part == all) return buffer;
  if (part.empty()) return nullptr;
  const std::uint64_t skipped = part.first - all.first;
  BufferPtr rest{gst_buffer_copy_region(buffer.get(), GST_BUFFER_COPY_ALL, skipped * item_bytes_,
                                        part.size() * item_bytes_)};
  if (rate_.is_known() && GST_BUFFER_PTS_IS_VALID(buffer.get())) {
    rest->pts = buffer->pts + rate_.time_of(skipped);
    rest->duration = rate_.time_of(part.size());
  }
  return rest;
}

}  // namespace cudachunk

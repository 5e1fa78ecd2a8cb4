#include "plugins/core/transform.hpp"

#include "plugins/core/metadata.hpp"

namespace cudachunk {

CapsPtr Transform::transform_caps(GstPadDirection /*direction*/, GstCaps* caps) const {
  return CapsPtr{gst_caps_ref(caps)};
}

GstFlowReturn Transform::process(Lane& lane, BufferPtr buffer, const BlockView& input) {
  sync_controlled_properties(GST_BUFFER_PTS(buffer.get()));

  const bool in_place = owns_memory(buffer.get());
  const BlockView output = in_place ? input : BlockView{pool().acquire(input.size), 0, input.size};
  Work work{.writes = output.block.get(), .bytes = input.size};
  if (!in_place) work.reads = {input.block.get()};
  lane.submit(std::move(work), [&](Stream& stream) {
    launch(stream, {.in = input.data(), .out = output.data(), .bytes = input.size});
  });
  // The input is let go only now that our read is in its log, or its next user could overtake us.
  if (!in_place) {
    buffer = with_memory(buffer.get(), wrap_block(Space::kDevice, output.block, output.size));
  }
  return push(std::move(buffer));
}

void Transform::sync_controlled_properties(GstClockTime timestamp) {
  if (!GST_CLOCK_TIME_IS_VALID(timestamp) ||
      !gst_object_has_active_control_bindings(GST_OBJECT(element()))) {
    return;
  }
  const EventPtr event{gst_pad_get_sticky_event(sink_pad(), GST_EVENT_SEGMENT, 0)};
  const GstSegment* segment = nullptr;
  if (event) gst_event_parse_segment(event.get(), &segment);
  if (segment == nullptr || segment->format != GST_FORMAT_TIME) return;
  const GstClockTime time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, timestamp);
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element()), time);
}

}  // namespace cudachunk

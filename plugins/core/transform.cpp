#include "plugins/core/transform.hpp"

#include "plugins/core/metadata.hpp"
#include "plugins/core/planes.hpp"

namespace cudachunk {

CapsPtr Transform::device_caps(const VideoFilter& filter) {
  return union_of(media_caps(kChunkFeature, filter), nvcodec::frame_caps(filter));
}

void Transform::stop() noexcept {
  outlet_.reset();
  DeviceStage::stop();
}

CapsPtr Transform::transform_caps(GstPadDirection direction, GstCaps* caps) const {
  return union_of(move_to_memory(caps, kChunkFeature, kChunkFeature),
                  follow_routes({{kCudaFeature, kChunkFeature},
                                 {kChunkFeature, kCudaFeature},
                                 {kCudaFeature, kCudaFeature}},
                                direction, caps));
}

CapsPtr Transform::set_caps(GstCaps* caps) {
  CapsPtr output = DeviceStage::set_caps(caps);
  if (!is_in(output.get(), kCudaFeature)) {
    outlet_.reset();
  } else if (!outlet_) {
    outlet_.emplace(src_pad(), interrupt());
  }
  return output;
}

void Transform::reconsider() noexcept {
  if (outlet_) outlet_->reconsider();
}

GstFlowReturn Transform::process(Lane& lane, BufferPtr buffer, const Operand& input) {
  sync_controlled_properties(GST_BUFFER_PTS(buffer.get()));
  const auto* video = std::get_if<GstVideoInfo>(&format());
  const std::size_t size = input.size;

  // Frames in another CUDA context go by way of a block of ours.
  const bool copy_in = input.frame != nullptr && !input.frame->shared;
  const Operand in =
      copy_in ? Operand{{nvcodec::copy_to_block(lane, *input.frame, *video, pool(), 0), 0, size}}
              : input;
  const bool in_place = copy_in || (input.frame == nullptr && owns_memory(buffer.get()));
  const auto frame =
      outlet_ ? std::optional{outlet_->acquire(*video, pool().placement())} : std::nullopt;
  Operand out = in;
  if (frame && frame->shared) {
    out = {{frame->block, 0, size}, &*frame};
  } else if (!in_place) {
    out = {{pool().acquire(size), 0, size}};
  }
  compute(lane, in, out);
  if (frame && !frame->shared) nvcodec::copy_from_block(lane, out, *video, *frame);

  // The input is let go only now that our read is in its log, or its next user could overtake us.
  if (frame) {
    buffer = outlet_->hand_over(buffer.get());
  } else if (input.frame != nullptr) {
    buffer = with_frame(buffer.get(), wrap_block(Space::kDevice, out.block, size), *video);
  } else if (!in_place) {
    buffer = with_memory(buffer.get(), wrap_block(Space::kDevice, out.block, size));
  }
  return buffer ? push(std::move(buffer)) : GST_FLOW_FLUSHING;
}

void Transform::compute(Lane& lane, const Operand& input, const Operand& output) {
  const auto* video = std::get_if<GstVideoInfo>(&format());
  const Chunk chunk{.in = input.data(),
                    .out = output.data(),
                    .bytes = input.size,
                    .in_layout = input.frame != nullptr ? &input.frame->layout : video,
                    .out_layout = output.frame != nullptr ? &output.frame->layout : video};
  Work work{.writes = output.block.get(), .bytes = input.size};
  if (chunk.in != chunk.out) work.reads = {input.block.get()};
  lane.submit(std::move(work), [&](Stream& stream) {
    // Our blocks are downloaded whole, so their padding must not be left over from other data.
    if (chunk.in != chunk.out && video != nullptr && output.frame == nullptr &&
        has_padding(*video)) {
      input.frame != nullptr ? stream.zero(chunk.out, chunk.bytes)
                             : stream.copy(chunk.out, chunk.in, chunk.bytes);
    }
    launch(stream, chunk);
  });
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

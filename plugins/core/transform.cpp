#include "plugins/core/transform.hpp"

#include "plugins/core/metadata.hpp"
#include "plugins/core/negotiation.hpp"
#include "plugins/core/planes.hpp"

namespace cudachunk {

CapsPtr Transform::device_caps(const VideoFilter& filter) {
  return union_of(media_caps(kChunkFeature, filter), nvcodec::frame_caps(filter));
}

void Transform::stop() noexcept {
  outlet_.reset();
  position_ = {};
  DeviceStage::stop();
}

CapsPtr Transform::transform_caps(GstPadDirection direction, GstCaps* caps) const {
  return union_of(move_to_memory(caps, kChunkFeature, kChunkFeature),
                  follow_routes({{kCudaFeature, kChunkFeature},
                                 {kChunkFeature, kCudaFeature},
                                 {kCudaFeature, kCudaFeature}},
                                direction, caps));
}

CapsPtr Transform::negotiate(GstCaps* caps) {
  const CapsPtr media = output_for(caps);
  const CapsPtr options = Transform::transform_caps(GST_PAD_SINK, media.get());
  retypes_ = !gst_caps_is_equal(media.get(), caps);
  if (retypes_ && !first_taken(src_pad(), options.get())) {
    throw FormatError{"The result is " + to_string(media.get()) +
                      ", which downstream does not take. Set type to one that it does."};
  }
  output_format_ = parse_format(media.get());
  same_places_ = !retypes_ || (unit_bytes(output_format_) == unit_bytes(format()) &&
                               !mentions(caps, kVideoMedia) && !is_planar_audio(format()));
  CapsPtr output = choose_output(options);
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

bool Transform::stream_event(EventPtr event) {
  position_.note(event.get());
  return DeviceStage::stream_event(
      rescale_segment(std::move(event), unit_bytes(format()), unit_bytes(output_format_)));
}

GstFlowReturn Transform::process(Lane& lane, BufferPtr buffer, const Operand& input) {
  if (const GstClockTime time = position_.stream_time(buffer.get());
      GST_CLOCK_TIME_IS_VALID(time) &&
      gst_object_has_active_control_bindings(GST_OBJECT(element()))) {
    gst_object_sync_values(GST_OBJECT(element()), time);
  }
  Needs needed = needs();
  for (Operand& companion : needed.companions) companion = reachable(lane, companion);
  const Operand in = reachable(lane, input);
  const std::size_t units = needed.units.value_or(in.size / unit_bytes(format()));
  const std::size_t size = units * unit_bytes(output_format_);

  const bool in_place =
      same_places_ && !needed.apart && !needed.units && !input.frame && owns_memory(buffer.get());
  const auto* video = std::get_if<GstVideoInfo>(&output_format_);
  const auto frame =
      outlet_ ? std::optional{outlet_->acquire(*video, pool().placement())} : std::nullopt;
  Operand out{in, &output_format_};
  if (frame && frame->shared) {
    out = {{frame->block, 0, size}, &output_format_, frame};
  } else if (!in_place) {
    out = {{pool().acquire(size), 0, size}, &output_format_};
  }
  compute(lane,
          {in, out, needed.companions, units, position_.advance(buffer.get(), format(), units)});
  if (frame && !frame->shared) nvcodec::copy_from_block(lane, out, *video, *frame);

  // The input is let go only now that our read is in its log, or its next user could overtake us.
  buffer = frame ? outlet_->hand_over(buffer.get()) : buffer_for(out, std::move(buffer), in_place);
  return buffer ? push(std::move(buffer)) : GST_FLOW_FLUSHING;
}

void Transform::compute(Lane& lane, const Chunk& chunk) {
  const auto& [in, out, companions, units, first] = chunk;
  const bool apart = in.data() != out.data();
  Work work{.writes = out.block.get(), .bytes = units * unit_bytes(format())};
  if (apart) work.reads = {in.block.get()};
  for (const Operand& companion : companions) work.reads.push_back(companion.block.get());
  // Our blocks are downloaded whole, so their padding must not be left over from other data.
  const bool padded = apart && !out.frame && out.layout() != nullptr && has_padding(*out.layout());
  lane.submit(std::move(work), [&](Stream& stream) {
    if (padded && (chunk.in.frame || retypes_)) {
      stream.zero(chunk.out.data(), chunk.out.size);
    } else if (padded) {
      stream.copy(chunk.out.data(), chunk.in.data(), chunk.out.size);
    }
    launch(stream, chunk);
  });
}

BufferPtr Transform::buffer_for(const Operand& output, BufferPtr input, bool in_place) {
  if (in_place && !retypes_) return input;
  MemoryPtr memory = in_place ? MemoryPtr{gst_buffer_get_memory(input.get(), 0)}
                              : wrap_block(Space::kDevice, output.block, output.size);
  if (const GstVideoInfo* video = output.layout())
    return with_frame(input.get(), std::move(memory), *video);
  BufferPtr buffer = metadata_of(input.get());
  gst_buffer_append_memory(buffer.get(), memory.release());
  add_layout_meta(buffer.get(), output_format_);
  rescale_offsets(buffer.get(), gst_buffer_get_size(input.get()), unit_bytes(format()),
                  unit_bytes(output_format_));
  return buffer;
}

}  // namespace cudachunk

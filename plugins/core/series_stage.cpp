#include "plugins/core/series_stage.hpp"

#include <algorithm>
#include <utility>

#include "plugins/core/metadata.hpp"
#include "plugins/core/negotiation.hpp"
#include "plugins/core/neighbours.hpp"
#include "plugins/core/position.hpp"
#include "plugins/core/series_caps.hpp"
#include "plugins/core/shard.hpp"

namespace cudachunk {
namespace {

// A short hop can make a thousand times its input, which then leaves in parts of this size.
constexpr std::size_t kPartBytes = std::size_t{64} << 20;

}  // namespace

CapsPtr SeriesStage::sink_caps() { return series_caps(); }
CapsPtr SeriesStage::src_caps() { return series_caps(); }

void SeriesStage::stop() noexcept {
  operation_.reset();
  input_caps_.reset();
  latency_ = 0;
  discard();
  DeviceStage::stop();
}

CapsPtr SeriesStage::transform_caps(GstPadDirection direction, GstCaps* caps) const {
  return across_series(direction, caps, audio_step());
}

CapsPtr SeriesStage::negotiate(GstCaps* caps) {
  if (input_caps_ && gst_caps_is_equal(caps, input_caps_.get()))
    return CapsPtr{gst_caps_ref(output_caps_.get())};
  end_run();
  input_caps_.reset();
  Item item = item_of(format());
  const auto* audio = std::get_if<GstAudioInfo>(&format());
  if (audio != nullptr && audio->channels == 1) item.shape.emplace();
  const Plan plan = plan_for(item);
  const bool framed = is_framed(format()) && plan.cadence.step == 1 && plan.cadence.span == 1;
  output_caps_ = series_output(
      caps, format(), {plan.type, {plan.shape.begin(), plan.shape.end()}, !framed}, audio_step());
  if (!first_taken(src_pad(), output_caps_.get()) && !interrupt().raised()) {
    throw FormatError{"The result is " + to_string(output_caps_.get()) +
                      ", which downstream does not take."};
  }
  input_caps_.reset(gst_caps_ref(caps));
  layout_ = {.encoding = item.encoding,
             .channels = item.samples,
             .item_stride = unit_bytes(format()),
             .channel_stride = item.encoding.sample_bytes()};
  cadence_ = plan.cadence;
  output_bytes_ = unit_bytes(parse_format(output_caps_.get()));
  rate_ = audio != nullptr ? audio->rate : 0;
  lane_of_operation_ = nullptr;
  discard();

  const bool waits = rate_ != 0 && cadence_.span != kernels::Cadence::kNever;
  const GstClockTime latency =
      waits ? gst_util_uint64_scale_int(cadence_.span - 1, GST_SECOND, rate_) : 0;
  if (latency_.exchange(latency) != latency)
    gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
  return CapsPtr{gst_caps_ref(output_caps_.get())};
}

void SeriesStage::prepare(Lane& lane) {
  if (&lane == lane_of_operation_) return;
  if (taken_ != 0) throw FormatError{"The input moved to another GPU in the middle of a segment."};
  lane.finish();  // The earlier operation may still be running.
  operation_.reset();
  operation_ = make_operation(lane.device(), lane.stream());
  lane_of_operation_ = &lane;
}

GstFlowReturn SeriesStage::process(Lane& lane, BufferPtr buffer, const Operand& input) {
  const std::size_t items = input.size / layout_.item_stride;
  kernels::Series whole = layout_;
  if (is_planar_audio(format()))
    whole.item_stride = std::exchange(whole.channel_stride, input.size / whole.channels);
  clock_.note(buffer.get(), taken_, items);
  discont_ = discont_ || GST_BUFFER_IS_DISCONT(buffer.get());
  const std::size_t most_outputs =
      std::max<std::size_t>(std::max(kPartBytes, 4 * input.size) / output_bytes_, 1);
  const std::size_t most_items =
      items / cadence_.step < most_outputs ? items : most_outputs * cadence_.step;

  GstFlowReturn flow = GST_FLOW_OK;
  for (std::size_t at = 0; at < items && (flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED);
       at += most_items) {
    if (at != 0 && !lane.wait_until(pool().placement().depth - 1, interrupt()))
      return GST_FLOW_FLUSHING;
    kernels::Series part = whole;
    part.data = reinterpret_cast<const std::uint8_t*>(input.data()) + at * whole.item_stride;
    part.items = std::min(most_items, items - at);
    const std::size_t outputs = cadence_.outputs_of(taken_ + part.items) - given_;
    BlockPtr block = outputs != 0 ? pool().acquire(outputs * output_bytes_) : nullptr;
    lane.submit({.reads = {input.block.get()},
                 .writes = block.get(),
                 .bytes = part.items * layout_.item_stride},
                [&](Stream& stream) {
                  operation_->take(stream, part, taken_, block ? block->data() : nullptr, outputs);
                });
    taken_ += part.items;
    if (outputs == 0) continue;
    // Metas describe a whole buffer, so they hold only for the same items.
    const bool same_items = cadence_.step == 1 && cadence_.span == 1 && part.items == items;
    flow = push_output(same_items ? metadata_of(buffer.get()) : BufferPtr{gst_buffer_new()},
                       std::move(block), outputs, (given_ + outputs) * cadence_.step);
  }
  return flow;
}

// The outputs stand for the input up to item `end`.
GstFlowReturn SeriesStage::push_output(BufferPtr metadata, BlockPtr block, std::size_t outputs,
                                       std::uint64_t end) {
  GstBuffer* buffer = metadata.get();
  gst_buffer_append_memory(
      buffer, wrap_block(Space::kDevice, std::move(block), outputs * output_bytes_).release());
  clock_.stamp(buffer, given_ * cadence_.step, end);
  buffer->offset = given_;
  buffer->offset_end = given_ += outputs;
  GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_GAP);  // A filter rings on into silence.
  if (std::exchange(discont_, false)) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  return push(std::move(metadata));
}

void SeriesStage::end_run() {
  if (const auto current = lane(); taken_ != 0 && has_last_output(taken_)) {
    BlockPtr block = pool().acquire(output_bytes_);
    current->submit({.writes = block.get()},
                    [&](Stream& stream) { operation_->finish(stream, taken_, block->data()); });
    push_output(BufferPtr{gst_buffer_new()}, std::move(block), 1, taken_);
  }
  discard();
}

void SeriesStage::discard() {
  taken_ = given_ = 0;
  discont_ = true;
  clock_ = {rate_, cadence_.step};
}

bool SeriesStage::stream_event(EventPtr event) {
  if (ends_run(event.get())) end_run();
  return DeviceStage::stream_event(follow(std::move(event)));
}

// Places in the input become places in the output.
EventPtr SeriesStage::follow(EventPtr event) const {
  if (!input_caps_) return event;
  return convert_byte_segment(
      Shard::follow(std::move(event), cadence_.step), [&](std::uint64_t bytes) {
        return gst_util_uint64_scale_ceil(bytes / layout_.item_stride, 1, cadence_.step) *
               output_bytes_;
      });
}

bool SeriesStage::query(GstPad* pad, GstQuery* query) {
  if (precedes_error(query)) end_run();
  if (!DeviceStage::query(pad, query)) return false;
  if (pad == src_pad() && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) add_latency(query, latency_);
  return true;
}

}  // namespace cudachunk

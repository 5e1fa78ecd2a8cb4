// A chunk's path through a ComputeStage.

#include <algorithm>
#include <tuple>
#include <utility>

#include "plugins/format/planes.hpp"
#include "plugins/stage/compute_stage.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk {
namespace {

using kernels::Cadence;
using kernels::Chunk;
using kernels::Items;

// A short hop can make a thousand times its input, which then leaves in parts of this size.
constexpr std::size_t kPartBytes = std::size_t{64} << 20;

}  // namespace

// A buffer without a frame would be no batch of these caps.
GstFlowReturn ComputeStage::pass(BufferPtr buffer) {
  return plan_.batch != 0 ? GST_FLOW_OK : push(std::move(buffer));
}

Operand ComputeStage::reachable(Lane& lane, const Operand& chunk, const DeviceInput& from) {
  if (!chunk.frame || chunk.frame->shared) return chunk;
  Operand copy{{acquire(chunk.size), 0, chunk.size}, from.layout()};
  foreign::copy_to_block(lane, *chunk.frame, std::get<GstVideoInfo>(from.format()), *copy.block, 0);
  return copy;
}

GstFlowReturn ComputeStage::process(Lane& lane, BufferPtr buffer, const Operand& chunk) {
  prepare(lane);
  if (const GstClockTime time = clock_.stream_time(buffer.get());
      GST_CLOCK_TIME_IS_VALID(time) &&
      gst_object_has_active_control_bindings(GST_OBJECT(element()))) {
    gst_object_sync_values(GST_OBJECT(element()), time);
  }
  const Others more = others(lane);
  const Operand in = reachable(lane, chunk, input());
  Chunk work{.in = {in.items()}, .others = more.stretches};
  work.in.count = more.items.value_or(work.in.count);
  work.first = clock_.advance(buffer.get(), work.in.count);
  return plan_.keeps_buffers ? transform(lane, std::move(buffer), in, work, more)
                             : regroup(lane, std::move(buffer), in, work);
}

// The input is let go only after this, when our read is in its log, or its next user could
// overtake us.
void ComputeStage::submit(Lane& lane, Chunk chunk, const Operand& in, const Operand& out,
                          const Others& more) {
  const Cadence& cadence = plan_.cadence;
  const bool in_place = in.block == out.block;
  chunk.in = held_.before(chunk.in);
  chunk.out = out.block ? out.items() : Items{};
  chunk.start = static_cast<std::int64_t>(cadence.start_of(run_.given) - run_.taken);
  chunk.earlier = run_.taken;
  GST_CAT_LOG_OBJECT(log_category(), element(),
                     "Making %zu items of %zu from item %" G_GUINT64_FORMAT "%s", chunk.out.count,
                     chunk.in.count, chunk.first, in_place ? ", in place" : "");

  Work work{.writes = out.block.get(), .bytes = chunk.in.count * in.layout->bytes};
  if (in.block && !in_place) work.reads = {in.block.get()};
  for (const Operand& other : more.operands) work.reads.push_back(other.block.get());
  // Our blocks are downloaded whole, so their padding must not be left over from other data.
  const auto* video = std::get_if<GstVideoInfo>(&output_.format);
  const bool padded = !in_place && !out.frame && video != nullptr && has_padding(*video);
  lane.submit(std::move(work), [&](Stream& stream) {
    if (padded && (in.frame || !output_.same_format)) {
      stream.zero(out.data(), out.size);
    } else if (padded) {
      stream.copy(out.data(), in.data(), out.size);
    }
    if (chunk.in.count == 0) {
      operation_->finish(stream, chunk);
      return;
    }
    operation_->enqueue(stream, chunk);
    if (!plan_.accumulates)
      held_.keep(stream, chunk.in, cadence.needed_after(run_.taken + chunk.in.count));
  });
  run_.taken += chunk.in.count;
  run_.given += chunk.out.count;
}

// Plans that keep their buffers

GstFlowReturn ComputeStage::transform(Lane& lane, BufferPtr buffer, const Operand& in, Chunk chunk,
                                      const Others& more) {
  const auto* video = std::get_if<GstVideoInfo>(&output_.format);
  const auto& writer = frame_writer();
  const auto frame = writer ? std::optional{writer->acquire(*video, placement())} : std::nullopt;
  const std::size_t size = chunk.in.count * output_.layout->bytes;
  const bool in_place = output_.may_overwrite_input && !more.items && !input().takes_frames() &&
                        owns_memory(buffer.get());
  Operand out{in, output_.layout};
  if (frame && frame->shared) {
    out = Operand::of(*frame, *video);
  } else if (!in_place) {
    out = {{acquire(size), 0, size}, output_.layout};
  }
  submit(lane, chunk, in, out, more);

  if (frame) {
    if (!frame->shared) foreign::copy_from_block(lane, out, *video, *frame);
    buffer = writer->hand_over(buffer.get());
    if (!buffer) return GST_FLOW_FLUSHING;
  } else if (!in_place) {
    buffer = buffer_like(buffer.get(), wrap_block(Space::kDevice, out.block, size));
  } else if (!output_.same_format) {
    buffer = buffer_like(buffer.get(), MemoryPtr{gst_buffer_get_memory(buffer.get(), 0)});
  }
  if (!plan_.keeps_silence) GST_BUFFER_FLAG_UNSET(buffer.get(), GST_BUFFER_FLAG_GAP);
  return push(std::move(buffer));
}

BufferPtr ComputeStage::buffer_like(GstBuffer* input, MemoryPtr memory) const {
  const auto* video = std::get_if<GstVideoInfo>(&output_.format);
  if (video != nullptr) return with_frame(input, std::move(memory), *video);
  BufferPtr buffer = metadata_of(input);
  gst_buffer_append_memory(buffer.get(), memory.release());
  add_layout_meta(buffer.get(), output_.format);
  std::tie(buffer->offset, buffer->offset_end) = clock_.offsets_of(input, output_.layout->bytes);
  return buffer;
}

// Plans that make new buffers

GstFlowReturn ComputeStage::regroup(Lane& lane, BufferPtr buffer, const Operand& in, Chunk chunk) {
  const Cadence& cadence = plan_.cadence;
  const Items all = in.items();
  const std::uint64_t first = chunk.first;
  clock_.remember(buffer.get(), run_.taken, all.count, cadence.in);
  run_.discont = run_.discont || GST_BUFFER_IS_DISCONT(buffer.get());
  const std::size_t most_outputs = std::max(kPartBytes, 4 * in.size) / output_.layout->bytes;

  GstFlowReturn flow = GST_FLOW_OK;
  for (std::size_t at = 0; at < all.count && (flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED);
       at += chunk.in.count) {
    if (at != 0 && !lane.wait_until(placement().depth - 1, interrupt())) return GST_FLOW_FLUSHING;
    // A part also ends where a batch is full, and where a GAP event is due.
    const std::size_t outputs =
        std::min(plan_.batch != 0 ? plan_.batch - run_.unsent.count : most_outputs,
                 run_.gaps.next() - run_.given);
    const std::size_t groups = std::max<std::size_t>(outputs / cadence.out, 1);
    const std::size_t left = all.count - at;
    chunk.in = {all.slice(at, left / cadence.in < groups ? left : groups * cadence.in)};
    chunk.first = first + at;
    const Operand out = reserve(cadence.completed_by(run_.taken + chunk.in.count) - run_.given);
    submit(lane, chunk, in, out, {});
    if (!out.block) continue;
    run_.unsent.count += out.size / out.layout->bytes;
    describe_unsent(buffer.get(), chunk.in.count == all.count);
    if (run_.unsent.count >= plan_.batch) flow = push_unsent(cadence.start_of(run_.given));
  }
  return flow;
}

// Where the next outputs go; without a block if there are none.
Operand ComputeStage::reserve(std::size_t outputs) try {
  if (outputs == 0) return {};
  const std::size_t bytes = output_.layout->bytes;
  Unsent& unsent = run_.unsent;
  if (unsent.count == 0)
    unsent = {acquire(std::max(outputs, plan_.batch) * bytes), BufferPtr{gst_buffer_new()}};
  return {{unsent.block, unsent.count * bytes, outputs * bytes}, output_.layout};
} catch (const OutOfMemory&) {
  if (plan_.batch <= 1) throw;
  throw SettingsError{"batch=" + std::to_string(plan_.batch) + " makes buffers of " +
                      std::to_string(plan_.batch * output_.layout->bytes) +
                      " bytes, which do not fit the memory that is free."};
}

// Flags and metas describe a whole buffer, so they hold only for an output with the same items.
void ComputeStage::describe_unsent(GstBuffer* input, bool whole) {
  BufferPtr& metadata = run_.unsent.metadata;
  if (plan_.batch != 0) {
    const auto [offset, end] = clock_.offsets_of(input, output_.layout->bytes);
    if (run_.unsent.count == 1) metadata->offset = offset;
    metadata->offset_end = end;
    if (plan_.batch == 1) copy_content_metas(input, metadata.get());
  } else if (whole && plan_.cadence.is_one_to_one()) {
    metadata = metadata_of(input);
    if (!plan_.keeps_silence) GST_BUFFER_FLAG_UNSET(metadata.get(), GST_BUFFER_FLAG_GAP);
  }
}

GstFlowReturn ComputeStage::finish_groups(std::size_t outputs) {
  const Operand none{{}, input().layout()};
  const Items empty{.encoding = none.layout->encoding,
                    .channels = none.layout->samples(),
                    .layout = none.layout.get()};
  submit(*lane(), {.in = {empty}, .first = clock_.position()}, none, reserve(outputs), {});
  run_.unsent.count = outputs;
  return push_unsent(run_.taken);
}

// The outputs stand for the input up to item `end`.
GstFlowReturn ComputeStage::push_unsent(std::uint64_t end) {
  auto [block, buffer, count] = std::exchange(run_.unsent, {});
  const std::uint64_t first = run_.given - count;
  gst_buffer_append_memory(
      buffer.get(),
      wrap_block(Space::kDevice, std::move(block), count * output_.layout->bytes).release());
  clock_.stamp(buffer.get(), plan_.cadence.start_of(first), end);
  if (plan_.batch == 0) {
    buffer->offset = first;
    buffer->offset_end = run_.given;
    run_.discont = run_.discont || first == 0;
  } else {
    std::vector<GstClockTime> times(count);
    for (std::size_t n = 0; n < count; ++n) times[n] = clock_.time_of(first + n);
    add_frame_times(buffer.get(), std::move(times));
    announce_batch(count);
  }
  if (std::exchange(run_.discont, false))
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  const GstFlowReturn flow = push(std::move(buffer));
  while (EventPtr gap = run_.gaps.take(run_.given)) push_event(std::move(gap));
  return flow;
}

void ComputeStage::announce_batch(std::size_t count) {
  if (count == output_.announced_batch) return;
  auto tensor = std::get<TensorFormat>(output_.format);
  tensor.item_dims.front() = static_cast<int>(count);
  const CapsPtr caps = to_device_caps(tensor.to_caps().get());
  check_taken(caps.get(), false);
  push_event(EventPtr{gst_event_new_caps(caps.get())});
  output_.announced_batch = count;
}

}  // namespace cudachunk

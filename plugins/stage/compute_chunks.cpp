// A chunk's path through a ComputeStage.

#include <algorithm>
#include <tuple>
#include <utility>

#include "plugins/format/planes.hpp"
#include "plugins/stage/compute_stage.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/neighbours.hpp"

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

GstFlowReturn ComputeStage::process(Lane& lane, BufferPtr buffer, const Operand& chunk) {
  prepare(lane);
  if (const GstClockTime time = clock_.stream_time(buffer.get());
      GST_CLOCK_TIME_IS_VALID(time) &&
      gst_object_has_active_control_bindings(GST_OBJECT(element()))) {
    gst_object_sync_values(GST_OBJECT(element()), time);
  }
  const Others more = others(lane);
  const Operand in = input().reachable(lane, chunk, pool());
  std::size_t count = more.items.value_or(in.size / in.layout->bytes);
  if (plan_.unbatches(*in.layout)) count *= in.layout->shape.front();
  const Part all{in, more, {0, count}, clock_.advance(buffer.get(), count)};
  return plan_.keeps_buffers ? transform(lane, std::move(buffer), all)
                             : regroup(lane, std::move(buffer), all);
}

// The input is let go only after this, when our read is in its log, or its next user could
// overtake us.
void ComputeStage::submit(Lane& lane, const Part& part, const Operand& out,
                          std::size_t candidates) {
  const Operand& in = part.in;
  const bool in_place = in.block == out.block;
  std::vector<Items> further;
  Work work{.writes = out.block.get(), .bytes = part.items.size() * item_layout().bytes};
  for (std::size_t n = 0; out.block && n < plan_.further_outputs.size(); ++n) {
    const Layout& layout = plan_.further_outputs[n];
    const Block& block = *run_.unsent.further[n];
    further.push_back(
        {reinterpret_cast<std::uint8_t*>(block.data()) + run_.unsent.count * layout.bytes,
         layout.encoding, out.items().count, layout.samples(), layout.bytes,
         layout.encoding.sample_bytes(), &layout});
    work.also_writes.push_back(&block);
  }
  const Chunk chunk{
      .out = out.block ? out.items() : Items{.count = candidates},
      .start = static_cast<std::int64_t>(plan_.cadence.start_of(run_.given) - run_.taken),
      .earlier = run_.taken,
      .given = run_.given,
      .first = part.first,
      .others = part.more.stretches,
      .further = further};
  GST_CAT_LOG_OBJECT(log_category(), element(),
                     "Making %zu items of %zu from item %" G_GUINT64_FORMAT "%s", chunk.out.count,
                     part.items.size(), chunk.first, in_place ? ", in place" : "");

  if (in.block && !in_place) work.reads = {in.block.get()};
  for (const Operand& other : part.more.operands) work.reads.push_back(other.block.get());
  // Our blocks are downloaded whole, so their padding must not be left over from other data.
  const auto* video = std::get_if<GstVideoInfo>(&output_.format);
  const bool padded =
      out.block && !in_place && !out.frame && video != nullptr && has_padding(*video);
  lane.submit(std::move(work), [&](Stream& stream) {
    if (padded && (in.frame || !output_.same_format)) {
      stream.zero(out.data(), out.size);
    } else if (padded) {
      stream.copy(out.data(), in.data(), out.size);
    }
    enqueue(stream, part, chunk);
  });
  run_.given += chunk.out.count;
}

// Gives the operation its inputs as the plan asks, each after the items that are held of it.
void ComputeStage::enqueue(Stream& stream, const Part& part, Chunk chunk) {
  const Items all = part.in.block ? part.in.items()
                                  : Items{.encoding = part.in.layout->encoding,
                                          .channels = part.in.layout->samples(),
                                          .layout = part.in.layout.get()};
  const Items output = chunk.out;
  std::vector<kernels::Window> others;
  if (plan_.packed_inputs.empty()) {
    chunk.in = {all.slice(part.items.first, part.items.size())};
  } else {
    const kernels::Stretch samples{all, 0, all.count * all.channels};
    chunk.in = {feeds_.front().packer.pack(stream, {&samples, 1}, part.items)};
    for (Feed& feed : std::span{feeds_}.subspan(1)) {
      std::span<const kernels::Stretch> stretches;
      if (part.in.block) stretches = part.more.stretches.at(others.size());
      others.push_back(feed.held.before(feed.packer.pack(stream, stretches, part.items)));
    }
    chunk.other_windows = others;
    if (!plan_.selects) chunk.out = output_packer_.room_for(stream, output);
  }
  if (!feeds_.empty()) chunk.in = feeds_.front().held.before(chunk.in);

  part.items.empty() ? operation_->finish(stream, chunk) : operation_->enqueue(stream, chunk);
  if (!plan_.packed_inputs.empty()) output_packer_.unpack(stream, chunk.out, output);
  if (part.items.empty() || plan_.accumulates) return;
  const std::size_t needed = plan_.cadence.needed_after(run_.taken + part.items.size());
  for (std::size_t n = 0; n < feeds_.size(); ++n)
    feeds_[n].held.keep(stream, n == 0 ? chunk.in : others[n - 1], needed);
}

// Plans that keep their buffers

GstFlowReturn ComputeStage::transform(Lane& lane, BufferPtr buffer, const Part& all) {
  const Operand& in = all.in;
  const auto* video = std::get_if<GstVideoInfo>(&output_.format);
  const auto& writer = frame_writer();
  const auto frame = writer ? std::optional{writer->acquire(*video, placement())} : std::nullopt;
  const std::size_t size = all.items.size() * output_.layout->bytes;
  const bool in_place = output_.may_overwrite_input && !all.more.items && !input().takes_frames() &&
                        owns_memory(buffer.get());
  Operand out{in, output_.layout};
  if (frame && frame->shared) {
    out = Operand::of(*frame, *video);
  } else if (!in_place) {
    out = {{acquire(size), 0, size}, output_.layout};
  }
  submit(lane, all, out);
  run_.taken += all.items.size();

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

GstFlowReturn ComputeStage::regroup(Lane& lane, BufferPtr buffer, const Part& all) {
  if (places_.lacks_length()) {
    throw SettingsError{
        "index counts time from the end, but only cudachunkfilesrc tells how long a stream is, "
        "and only through cudachunk's own elements. Count from the start instead."};
  }
  const Cadence& cadence = plan_.cadence;
  const std::size_t count = all.items.size();
  const Interval taken = places_.taken_of({all.first, all.first + count}, run_.taken == 0);
  const Interval own{taken.first - all.first, taken.end - all.first};
  if (run_.taken == 0 && !own.empty()) {
    run_.first = taken.first;
    run_.wanted = places_.given_from(taken.first);
    run_.given = run_.wanted.first;
  }
  if (!own.empty()) {
    clock_.remember(buffer.get(), run_.taken, count, own, plan_.batch != 0 ? 1 : cadence.spacing());
    if (plan_.batch != 0) remember_records(buffer.get(), all, own);
  }
  run_.discont = run_.discont || GST_BUFFER_IS_DISCONT(buffer.get());

  GstFlowReturn flow = GST_FLOW_OK;
  for (std::size_t at = own.first; at < own.end && flows_on(flow);) {
    if (at != own.first && !lane.wait_until(placement().depth - 1, interrupt()))
      return GST_FLOW_FLUSHING;
    const std::size_t groups =
        std::max<std::size_t>(room_for_outputs(all.in.size) / cadence.out, 1);
    const std::size_t left = own.end - at;
    const std::size_t length = left / cadence.in < groups ? left : groups * cadence.in;
    flow = give(lane, buffer.get(), {all.in, all.more, {at, at + length}, all.first + at},
                length == count);
    at += length;
  }
  // A tee would end its other branches too.
  const bool has_ended =
      flow == GST_FLOW_OK && places_.is_past_slice(all.first + count) && !follows_fork(sink_pad());
  return has_ended ? GST_FLOW_EOS : flow;
}

void ComputeStage::remember_records(GstBuffer* buffer, const Part& all, Interval own) {
  if (const auto fitting = operation_->fitting(*all.in.layout)) {
    const FrameRecord record = record_of(buffer, 0, all.first, *fitting);
    run_.records.add(run_.taken, 1, {&record, 1});
  } else {
    run_.records.add(run_.taken, buffer, all.items.size(), own);
  }
}

// A buffer ends where a frame or a batch is full, and where a GAP event is due.
std::size_t ComputeStage::room_for_outputs(std::size_t input_bytes) const {
  std::size_t room = std::max(kPartBytes, 4 * input_bytes) / output_.layout->bytes;
  if (is_framed(output_.format)) room = std::max<std::size_t>(plan_.batch, 1) - run_.unsent.count;
  return std::min(room, run_.gaps.next() - run_.given);
}

bool ComputeStage::can_pass_on(const Part& part, bool whole) const {
  if (!plan_.same_bytes || input().takes_frames()) return false;
  if (plan_.batch != 0) return whole && run_.unsent.count == 0;
  const Layout& from = *part.in.layout;
  const Layout& to = *output_.layout;
  return to.media == Media::kVideo ? from.strides == to.strides : from.is_packed();
}

// Makes the outputs that the part completes. `whole` says that it is all of the buffer.
GstFlowReturn ComputeStage::give(Lane& lane, GstBuffer* buffer, const Part& part, bool whole) {
  const Cadence& cadence = plan_.cadence;
  const std::uint64_t earlier = run_.taken;
  const std::uint64_t taken = earlier + part.items.size();
  const std::size_t outputs = run_.wanted.clamp(cadence.completed_by(taken)) - run_.given;
  if (plan_.selects) return give_selected(lane, part, outputs);
  // Of outputs that can share the input's memory, only one that began in an earlier chunk is made.
  const bool passes = can_pass_on(part, whole);
  const bool straddles = outputs != 0 && cadence.start_of(run_.given) < earlier;
  const std::size_t made = passes ? static_cast<std::size_t>(straddles) : outputs;
  if (!passes || made != 0 || cadence.needed_after(taken) != 0) submit(lane, part, reserve(made));
  run_.taken = taken;

  GstFlowReturn flow = GST_FLOW_OK;
  if (made != 0) {
    describe_unsent(buffer, made, whole);
    if (run_.unsent.count >= plan_.batch) flow = push_unsent();
  }
  if (made == outputs || !flows_on(flow)) return flow;

  const std::size_t bytes = output_.layout->bytes;
  const std::size_t start = run_.given * bytes - (earlier - part.items.first) * item_layout().bytes;
  run_.unsent = {.metadata = BufferPtr{gst_buffer_new()}};
  describe_unsent(buffer, outputs - made, whole);
  gst_buffer_copy_into(run_.unsent.metadata.get(), buffer, GST_BUFFER_COPY_MEMORY, start,
                       run_.unsent.count * bytes);
  run_.given += run_.unsent.count;
  return push_unsent();
}

// Where the next outputs go; without a block if there are none.
Operand ComputeStage::reserve(std::size_t outputs) try {
  if (outputs == 0) return {};
  const std::size_t bytes = output_.layout->bytes;
  Unsent& unsent = run_.unsent;
  if (unsent.count == 0) {
    const std::size_t room = std::max(outputs, plan_.batch);
    unsent = {acquire(room * bytes), BufferPtr{gst_buffer_new()}};
    for (const Layout& layout : plan_.further_outputs)
      unsent.further.push_back(acquire(room * layout.bytes));
  }
  return {{unsent.block, unsent.count * bytes, outputs * bytes}, output_.layout};
} catch (const OutOfMemory&) {
  if (plan_.batch <= 1) throw;
  throw SettingsError{"batch=" + std::to_string(plan_.batch) + " makes buffers of " +
                      std::to_string(plan_.batch * output_.layout->bytes) +
                      " bytes, which do not fit the memory that is free."};
}

// Flags and metas describe a whole buffer, so they hold only for an output with the same items.
void ComputeStage::describe_unsent(GstBuffer* input, std::size_t outputs, bool whole) {
  BufferPtr& metadata = run_.unsent.metadata;
  if (plan_.batch != 0) {
    const auto [offset, end] = clock_.offsets_of(input, output_.layout->bytes);
    if (run_.unsent.count == 0) metadata->offset = offset;
    metadata->offset_end = end;
    if (plan_.batch == 1 && plan_.cadence.is_one_to_one())
      copy_content_metas(input, metadata.get());
  } else if (whole && plan_.cadence.is_one_to_one()) {
    metadata = metadata_of(input);
    if (!plan_.keeps_silence) GST_BUFFER_FLAG_UNSET(metadata.get(), GST_BUFFER_FLAG_GAP);
  }
  run_.unsent.count += outputs;
}

// Makes the run's outputs up to `end` of what is held.
void ComputeStage::finish_groups(std::uint64_t end) {
  const Operand none{{}, input().layout()};
  const Others nothing;
  const std::uint64_t grain = plan_.cadence.out;
  while (run_.given < end) {
    const std::size_t room = std::max(room_for_outputs(0) / grain, std::size_t{1}) * grain;
    const std::size_t outputs = std::min(room, end - run_.given);
    const Part part{none, nothing, {0, 0}, run_.first + run_.taken};
    if (plan_.selects) {
      if (!flows_on(give_selected(*lane(), part, outputs))) return;
      continue;
    }
    submit(*lane(), part, reserve(outputs));
    run_.unsent.count += outputs;
    if (run_.unsent.count >= plan_.batch && !flows_on(push_unsent())) return;
  }
}

GstFlowReturn ComputeStage::push_unsent() {
  auto [block, buffer, count, further] = std::exchange(run_.unsent, {});
  const Cadence& cadence = plan_.cadence;
  const std::uint64_t first = run_.given - count;
  if (block) {
    gst_buffer_append_memory(
        buffer.get(),
        wrap_block(Space::kDevice, std::move(block), count * output_.layout->bytes).release());
  }
  for (std::size_t n = 0; n < further.size(); ++n) {
    const std::size_t bytes = count * plan_.further_outputs[n].bytes;
    gst_buffer_append_memory(buffer.get(),
                             wrap_block(Space::kDevice, std::move(further[n]), bytes).release());
  }
  add_layout_meta(buffer.get(), output_.format);
  // An output stands for its whole group, unless the run has ended in that.
  const bool ends_short = run_.given > cadence.completed_by(run_.taken) && cadence.tail <= 0;
  const std::uint64_t end = cadence.end_of(run_.given);
  clock_.stamp(buffer.get(), cadence.start_of(first), ends_short ? std::min(end, run_.taken) : end);
  if (plan_.batch == 0) {
    buffer->offset = first - run_.wanted.first;
    buffer->offset_end = buffer->offset + count;
    run_.discont = run_.discont || buffer->offset == 0;
  } else {
    std::vector<GstClockTime> times(count);
    for (std::size_t n = 0; n < count; ++n) times[n] = clock_.time_of(first + n);
    add_frame_times(buffer.get(), std::move(times));
    if (auto records = run_.records.take(first, count); !records.empty())
      add_frame_records(buffer.get(), std::move(records));
    announce_batch(count);
  }
  if (std::exchange(run_.discont, false))
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  if (const auto& writer = frame_writer()) {
    const auto& video = std::get<GstVideoInfo>(output_.format);
    buffer = writer->hand_over_copy(*lane(), buffer.get(), video, placement());
    if (!buffer) return GST_FLOW_FLUSHING;
  }
  const GstFlowReturn flow = push(std::move(buffer));
  send_due_gaps();
  return flow;
}

void ComputeStage::send_due_gaps() {
  while (EventPtr gap = run_.gaps.take(run_.given)) push_event(std::move(gap));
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

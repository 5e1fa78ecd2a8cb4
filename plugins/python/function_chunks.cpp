// A chunk's path through the stage of a function.

#include <utility>

#include "kernels/operations/common/rearrange.hpp"
#include "plugins/python/function.hpp"
#include "plugins/python/results.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk::python {
namespace {

using kernels::excess;

// Those of buffer `index` among the `count` that were made of the items of `metadata`.
BufferPtr times_of(GstBuffer* metadata, std::size_t index, std::size_t count) {
  BufferPtr buffer{gst_buffer_new()};
  const bool has_duration = GST_BUFFER_DURATION_IS_VALID(metadata);
  if (has_duration) buffer->duration = metadata->duration / count;
  if (const auto times = frame_times(metadata); times.size() == count) {
    buffer->pts = times[index];
  } else if (index == 0) {
    buffer->pts = metadata->pts;
  } else if (has_duration && GST_BUFFER_PTS_IS_VALID(metadata)) {
    buffer->pts = metadata->pts + gst_util_uint64_scale(metadata->duration, index, count);
  }
  return buffer;
}

}  // namespace

GstFlowReturn Function::process(Lane& lane, BufferPtr buffer, const Operand& chunk) {
  if (!std::exchange(is_loaded_, true)) kernels::load_rearrange(lane.stream());
  if (const std::uint64_t most = grouping_.before + grouping_.items + grouping_.after;
      most > lane.device()->memory_bytes() / item_.bytes / (kDefaultDepth + 1)) {
    throw SettingsError{"A call would get " + std::to_string(most) + " items of " +
                        std::to_string(item_.bytes) + " bytes, and five times that does not fit " +
                        lane.device()->name() + ". Lower items, before or after."};
  }
  const Operand in = input().reachable(lane, chunk, pool());
  const std::size_t count =
      in.layout->batched ? in.layout->shape.front() : in.size / in.layout->bytes;
  const std::uint64_t first = clock_.advance(buffer.get(), count);
  const std::uint64_t earlier = run_.windows.end();
  const Interval taken = places_.taken_of({first, first + count}, earlier == 0);
  if (taken.empty()) return GST_FLOW_OK;
  if (earlier == 0) {
    run_.wanted = places_.given_from(taken.first);
    run_.done = run_.wanted.first;
  }
  const Interval own{taken.first - first, taken.end - first};
  clock_.remember(buffer.get(), earlier, count, own, 1);
  run_.records.add(earlier, buffer.get(), count, own);
  run_.discont = run_.discont || GST_BUFFER_IS_DISCONT(buffer.get());
  run_.windows.add(lane, pool(), buffer.get(), in, own, item_.bytes);

  // Metas describe a whole buffer, so they hold only for a call with just its items.
  BufferPtr metas;
  if (own.size() == count && run_.done == earlier && grouping_.after == 0 &&
      (grouping_.items == 0 || grouping_.items == count)) {
    metas.reset(gst_buffer_new());
    copy_content_metas(buffer.get(), metas.get());
  }
  buffer.reset();
  return make_calls(lane, false, std::move(metas));
}

GstFlowReturn Function::make_calls(Lane& lane, bool at_end, BufferPtr metas) try {
  const std::uint64_t come = run_.windows.end();
  const std::uint64_t ready =
      std::min(at_end ? come : excess(come, grouping_.after), run_.wanted.end);
  GstFlowReturn flow = GST_FLOW_OK;
  while (run_.done < ready && flows_on(flow)) {
    const std::uint64_t end = grouping_.items != 0 ? run_.done + grouping_.items : ready;
    if (end > ready && !at_end) break;
    const Interval own{run_.done, std::min(end, ready)};
    const Interval given{excess(own.first, grouping_.before),
                         std::min(own.end + grouping_.after, come)};
    if (!lane.wait_until(placement().depth - 1, interrupt())) return GST_FLOW_FLUSHING;
    run_.done = own.end;
    flow = call(lane, {own, given}, describe(own, std::exchange(metas, nullptr)).get());
    while (EventPtr gap = run_.gaps.take(run_.done)) send_converted(std::move(gap));
  }
  return flow;
} catch (...) {
  start_run();  // Reporting the error ends the run, which must not call the function again.
  throw;
}

BufferPtr Function::describe(Interval items, BufferPtr metas) {
  BufferPtr metadata = metas ? std::move(metas) : BufferPtr{gst_buffer_new()};
  clock_.stamp(metadata.get(), items.first, items.end);
  if (input().layout()->batched || (is_framed(input().format()) && items.size() > 1)) {
    std::vector<GstClockTime> times(items.size());
    for (std::size_t n = 0; n < times.size(); ++n) times[n] = clock_.time_of(items.first + n);
    add_frame_times(metadata.get(), std::move(times));
  }
  if (auto records = run_.records.take(items.first, items.size()); !records.empty())
    add_frame_records(metadata.get(), std::move(records));
  return metadata;
}

GstFlowReturn Function::call(Lane& lane, const Group& group, GstBuffer* metadata) {
  if (const std::uint64_t given = group.given.size(); given != given_caps_.first)
    given_caps_ = {given, given_caps(item_, given)};
  Call request{metadata_of(metadata), CapsPtr{gst_caps_ref(given_caps_.second.get())}};
  MemoryPtr memory =
      run_.windows.take(lane, pool(), group.given, excess(group.own.end, grouping_.before));
  const BlockView window = view_of(memory.get(), Space::kDevice);
  gst_buffer_append_memory(request.buffer.get(), memory.release());
  std::optional<Answer> answer;
  // A function may work in place. On the host back end it runs at once, and not on the stream.
  if (lane.device()->backend() == Backend::kHost) window.block->log()->wait(Access::kWrite);
  const Fence written =
      lane.submit({.writes = window.block.get(), .bytes = window.size}, [&](Stream& stream) {
        request.stream = cuda_handle(stream);
        if (request.stream != nullptr) request.gpu = lane.device()->identity().index;
        answer = calls_->call(std::move(request), interrupt());
      });
  if (!answer) return GST_FLOW_FLUSHING;
  if (answer->failed) throw UserError{"The function raised an exception."};
  if (!answer->result) {
    check_count(0, group);
    run_.discont = true;
    return GST_FLOW_OK;
  }

  Result& result = *answer->result;
  complete(result, input().format(), item_, group);
  const MemoryPtr all = memory_of(result, written, lane, pool(), placement());
  const std::size_t count = result.shape.front();
  ResultKind kind{result.type,
                  {result.shape.begin() + 1, result.shape.end()},
                  output_.is_announced ? output_.kind.ratio : ratio_of(count, group, grouping_)};
  const Interval kept =
      group.own != group.given ? own_results(count, group, kind.ratio) : Interval{0, count};
  check_count(kept.size(), group);
  if (kept.empty()) return GST_FLOW_OK;
  if (input().layout()->batched && kind.ratio == Ratio{}) kind.batch = kept.size();
  announce(kind);
  return give(lane, all.get(), kept, metadata, kept.size() == group.own.size());
}

GstFlowReturn Function::give(Lane& lane, GstMemory* result, Interval items, GstBuffer* metadata,
                             bool keeps_count) {
  const std::size_t bytes = product_of(output_.kind.item) * info(output_.kind.type).bytes;
  const bool splits = output_.kind.batch == 0 && is_framed(output_.format);
  const std::size_t each = splits ? 1 : items.size();
  GstFlowReturn flow = GST_FLOW_OK;
  for (std::size_t n = 0; n < items.size() && flows_on(flow); n += each) {
    BufferPtr buffer = keeps_count && each == items.size()
                           ? metadata_of(metadata)
                           : times_of(metadata, n / each, items.size() / each);
    buffer->offset = given_;
    buffer->offset_end = given_ += each;
    flow = push_result(lane, std::move(buffer),
                       part_of(result, (items.first + n) * bytes, each * bytes));
  }
  return flow;
}

GstFlowReturn Function::push_result(Lane& lane, BufferPtr buffer, MemoryPtr memory) {
  if (std::exchange(run_.discont, false))
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  const auto* video = std::get_if<GstVideoInfo>(&output_.format);
  if (video != nullptr && !output_.layout.is_packed())
    memory = padded(lane, pool(), view_of(memory.get(), Space::kDevice), output_.layout);
  gst_buffer_append_memory(buffer.get(), memory.release());
  if (const auto& writer = frame_writer())
    buffer = writer->hand_over_copy(lane, buffer.get(), *video, placement());
  return buffer ? push(std::move(buffer)) : GST_FLOW_FLUSHING;
}

}  // namespace cudachunk::python

// The end of a chunk's path through a ComputeStage whose plan selects.

#include <utility>

#include "plugins/stage/compute_stage.hpp"

namespace cudachunk {

// A buffer must know its size when it is pushed, so this is the one place where a stage waits for
// the work that it has just enqueued.
GstFlowReturn ComputeStage::give_selected(Lane& lane, const Part& part, std::size_t candidates) {
  const std::uint64_t first = run_.given;
  submit(lane, part, {}, candidates);
  run_.taken += part.items.size();
  if (candidates == 0) return GST_FLOW_OK;
  if (!lane.wait_until(0, interrupt())) return GST_FLOW_FLUSHING;

  BufferPtr buffer{gst_buffer_new()};
  clock_.stamp(buffer.get(), first, run_.given);
  GstFlowReturn flow = GST_FLOW_OK;
  if (const std::size_t count = operation_->selected(); count != 0) {
    const std::size_t size = count * output_.layout->bytes;
    const Operand out{{acquire(size), 0, size}, output_.layout};
    lane.submit({.writes = out.block.get()},
                [&](Stream& stream) { operation_->write_selected(stream, out.items()); });
    gst_buffer_append_memory(buffer.get(), wrap_block(Space::kDevice, out.block, size).release());
    buffer->offset = run_.selected;
    buffer->offset_end = run_.selected += count;
    if (std::exchange(run_.discont, false) || buffer->offset == 0)
      GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
    flow = push(std::move(buffer));
  } else if (GST_BUFFER_PTS_IS_VALID(buffer.get())) {
    // It lets a sink preroll, and tells a mixer or a muxer that time goes on.
    push_event(EventPtr{gst_event_new_gap(buffer->pts, buffer->duration)});
  }
  send_due_gaps();
  return flow;
}

}  // namespace cudachunk

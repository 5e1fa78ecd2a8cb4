#include "plugins/memory/foreign.hpp"

#include "kernels/runtime/lane.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk::foreign {

void copy_to_block(Lane& lane, const Frame& frame, const GstVideoInfo& video, const Block& to,
                   std::size_t counted) {
  lane.submit({.reads = {frame.block.get()}, .writes = &to, .bytes = counted}, [&](Stream& stream) {
    if (has_padding(video)) stream.zero(to.data(), video.size);
    copy_frame(stream, to.data(), video, frame.block->data(), frame.layout);
  });
}

void copy_from_block(Lane& lane, const BlockView& from, const GstVideoInfo& video,
                     const Frame& frame) {
  lane.submit({.reads = {from.block.get()}, .writes = frame.block.get()}, [&](Stream& stream) {
    copy_frame(stream, frame.block->data(), frame.layout, from.data(), video);
  });
}

BufferPtr FrameWriter::hand_over_copy(Lane& lane, GstBuffer* result, const GstVideoInfo& video,
                                      const Placement& placement) {
  copy_from_block(lane, device_view(result, 0), video, acquire(video, placement));
  return hand_over(result);
}

}  // namespace cudachunk::foreign

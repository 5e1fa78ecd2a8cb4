#include "plugins/memory/device_input.hpp"

#include <utility>

#include "plugins/format/pictures.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/device_choice.hpp"

namespace cudachunk {

Operand Operand::of(foreign::Frame frame, const GstVideoInfo& video) {
  GstVideoInfo placed = frame.layout;
  placed.size = video.size;
  return {
      {frame.block, 0, video.size}, std::make_shared<Layout>(layout_of(placed)), std::move(frame)};
}

kernels::Items Operand::items() const {
  const std::size_t sample = layout->encoding.sample_bytes();
  const std::size_t count = size / layout->bytes;
  return {.data = reinterpret_cast<std::uint8_t*>(data()),
          .encoding = layout->encoding,
          .count = count,
          .channels = layout->samples(),
          .item_stride = layout->planar ? sample : layout->bytes,
          .channel_stride = layout->planar ? count * sample : sample,
          .layout = layout.get()};
}

std::shared_ptr<Device> open_gpu(GstElement* element, int index) {
  // Naming the first GPU would rule out the host back end, which a build without CUDA needs.
  return choose_device(element, default_backend(), index > 0 ? index : -1);
}

void DeviceInput::set_caps(GstCaps* caps) {
  format_ = parse_format(caps);
  auto layout = std::make_shared<Layout>(layout_of(format_));
  layout->picture.orientation = orientation_;
  layout_ = std::move(layout);
  caps_.reset(gst_caps_ref(caps));
  takes_frames_ = is_in(caps, kCudaFeature);
}

bool DeviceInput::note_orientation(GstEvent* event) {
  const Orientation orientation = orientation_after(event).value_or(orientation_);
  if (std::exchange(orientation_, orientation) == orientation) return false;
  if (caps_) set_caps(caps_.get());
  return true;
}

Operand DeviceInput::take(BufferPtr& buffer) {
  Operand chunk = takes_frames_ ? take_frame(buffer.get()) : take_chunk(buffer);
  const GstVideoCropMeta* crop =
      layout_->media == Media::kVideo ? gst_buffer_get_video_crop_meta(buffer.get()) : nullptr;
  if (crop == nullptr && chunk.layout->picture.orientation == orientation_) return chunk;
  auto layout = std::make_shared<Layout>(*chunk.layout);
  layout->picture.orientation = orientation_;
  if (crop != nullptr) {
    layout->picture.visible = {static_cast<int>(crop->x), static_cast<int>(crop->y),
                               static_cast<int>(crop->width), static_cast<int>(crop->height)};
  }
  chunk.layout = std::move(layout);
  return chunk;
}

Operand DeviceInput::reachable(Lane& lane, Operand chunk, BlockPool& pool) const {
  if (!chunk.frame || chunk.frame->shared) return chunk;
  auto layout = std::make_shared<Layout>(*layout_);
  layout->picture = chunk.layout->picture;
  Operand copy{{pool.acquire(chunk.size, chunk.block->placement()), 0, chunk.size},
               std::move(layout)};
  foreign::copy_to_block(lane, *chunk.frame, std::get<GstVideoInfo>(format_), *copy.block, 0);
  return copy;
}

Operand DeviceInput::take_chunk(BufferPtr& buffer) {
  if (gst_buffer_n_memory(buffer.get()) > 1) buffer = join_memories(buffer.get());
  const BlockView view = device_view(buffer.get(), 0);
  const std::size_t unit = layout_->bytes;
  if (caps_ && (is_framed(format_) ? view.size != unit : view.size % unit != 0)) {
    throw FormatError{"A device buffer of " + std::to_string(view.size) +
                      " bytes does not fit its " + "caps: one " + unit_name(format_) + " has " +
                      std::to_string(unit) + "."};
  }
  return {view, layout_};
}

Operand DeviceInput::take_frame(GstBuffer* buffer) {
  if (const int gpu = foreign::gpu_of(buffer); !frame_reader_ || gpu != frames_gpu_) {
    frames_placement_ = {open_gpu(element_, gpu), kDefaultDepth};
    frames_gpu_ = gpu;
    frame_reader_ = foreign::FrameReader::make();
  }
  const auto& video = std::get<GstVideoInfo>(format_);
  return Operand::of(frame_reader_->borrow(buffer, video, frames_placement_), video);
}

}  // namespace cudachunk

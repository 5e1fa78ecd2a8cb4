#pragma once

#include <optional>

#include "kernels/operations/items.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/memory/foreign.hpp"

namespace cudachunk {

/// A chunk on the device. If it is a foreign frame, `size` is that of the default layout.
struct Operand : BlockView {
  /// A foreign frame, whose default layout is `video`.
  [[nodiscard]] static Operand of(foreign::Frame frame, const GstVideoInfo& video);

  [[nodiscard]] kernels::Items items() const;

  std::shared_ptr<const Layout> layout;  ///< Of one item.
  std::optional<foreign::Frame> frame;
};

/// The GPU with this index, for a stage that no upload has chosen a device for.
[[nodiscard]] std::shared_ptr<Device> open_gpu(GstElement* element, int index);

/// Finds the chunks in one input's buffers, in our memory or in foreign frames. One thread at a
/// time.
class DeviceInput : Immovable {
 public:
  explicit DeviceInput(GstElement* element) : element_{element} {}

  void set_caps(GstCaps* caps);
  /// Follows the tags that say how video is to be turned. Returns whether the event changes that.
  bool note_orientation(GstEvent* event);
  [[nodiscard]] bool has_caps(GstCaps* caps) const {
    return caps_ && gst_caps_is_equal(caps, caps_.get());
  }
  [[nodiscard]] bool negotiated() const noexcept { return caps_ != nullptr; }
  [[nodiscard]] bool takes_frames() const noexcept { return takes_frames_; }
  [[nodiscard]] const Format& format() const noexcept { return format_; }
  [[nodiscard]] const std::shared_ptr<const Layout>& layout() const noexcept { return layout_; }

  /// All of a buffer that is not empty, with the crop meta in its picture. A buffer of several
  /// memories is replaced.
  /// @throws FormatError unless it is device memory and fits the caps, if there are any.
  [[nodiscard]] Operand take(BufferPtr& buffer);
  /// Such a chunk where kernels can read it: a frame in another CUDA context is copied to a block.
  [[nodiscard]] Operand reachable(Lane& lane, Operand chunk, BlockPool& pool) const;

 private:
  Operand take_chunk(BufferPtr& buffer);
  Operand take_frame(GstBuffer* buffer);

  GstElement* element_;
  CapsPtr caps_;
  Format format_;
  std::shared_ptr<const Layout> layout_ = std::make_shared<Layout>(layout_of(format_));
  Orientation orientation_;
  bool takes_frames_ = false;
  std::unique_ptr<foreign::FrameReader> frame_reader_;
  int frames_gpu_ = -1;
  Placement frames_placement_;
};

}  // namespace cudachunk

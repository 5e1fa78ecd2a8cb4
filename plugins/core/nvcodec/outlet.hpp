#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <optional>

#include "plugins/core/nvcodec/frame.hpp"

namespace cudachunk::nvcodec {

/// Gives a stage frames of nvcodec's to write its results into, and hands them downstream.
///
/// The frames are nvcodec's own allocations, and are recycled: its elements count on their pitch,
/// and keep textures and encoder registrations with each. One thread at a time may use it, in
/// stream order, after the caps have been pushed.
class Outlet : Immovable {
 public:
  Outlet(GstPad* src_pad, const Interrupt& interrupt) : src_pad_{src_pad}, interrupt_{interrupt} {}

  /// Makes the next acquire() ask downstream again. Any thread.
  void reconsider() noexcept { stale_ = true; }

  /// A frame whose log holds its earlier readers. The next call here is hand_over().
  [[nodiscard]] Frame acquire(const GstVideoInfo& video, const Placement& placement);

  /// Orders the consumer after the write in the frame's log, and returns a buffer of the frame
  /// that is otherwise like `like`. Null if interrupted.
  [[nodiscard]] BufferPtr hand_over(GstBuffer* like);

 private:
  struct Slot {
    GstMemory* memory;  // Owned by the frame's block.
    Frame frame;
    bool lent = false;
  };

  // What downstream told us.
  struct Terms {
    bool operator==(const Terms&) const = default;

    Site site;                    // What the frames are labelled with.
    bool heeds_label = false;     // The consumer orders its reads after that stream.
    bool reads_on_label = false;  // No other stream can still be reading a frame that is let go.
  };

  [[nodiscard]] Terms ask_downstream(const Device& device) const;
  void adopt(Terms terms, const std::shared_ptr<Device>& device);
  void take_back();
  [[nodiscard]] Slot new_slot(const GstVideoInfo& video, const Placement& placement) const;

  GstPad* src_pad_;
  const Interrupt& interrupt_;
  std::atomic<bool> stale_{true};
  std::shared_ptr<Device> device_;
  Terms terms_;
  Site own_;  // With a stream that we made, for a consumer that names none.
  // Both exist only in a shared context.
  std::optional<FencedStream> label_;
  std::optional<FencedStream> readers_;
  std::list<Slot> slots_;  // The latest acquired is last.
};

}  // namespace cudachunk::nvcodec

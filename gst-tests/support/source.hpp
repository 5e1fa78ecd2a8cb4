#pragma once

#include <string>

#include "gst-tests/support/data.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::test {

/// A bare source pad, pushed from the calling thread. Unlike appsrc it has no queue or thread.
class Source : Immovable {
 public:
  /// Links to the element's sink pad.
  explicit Source(GstElement* element);
  ~Source();

  /// Sends stream-start, the caps unless empty, and a segment in time.
  void start(const std::string& caps);
  bool set_caps(const std::string& caps);
  void push_segment();

  GstFlowReturn push(BufferPtr buffer) { return gst_pad_push(pad_.get(), buffer.release()); }
  /// Pushes a copy of `bytes`, in buffers of at most `size`.
  GstFlowReturn push(ByteView bytes, std::size_t size);
  bool push(GstEvent* event) { return gst_pad_push_event(pad_.get(), event) != FALSE; }

  /// Returns when all that was pushed has reached the sink.
  void drain();
  /// Flushes, and opens a new segment.
  void flush();

  /// A buffer from the pool or allocator that downstream proposes, as a GstBaseSrc would get it.
  /// The first call fixes the size.
  [[nodiscard]] BufferPtr acquire(std::size_t size);

  [[nodiscard]] GstPad* pad() const noexcept { return pad_.get(); }

 private:
  ObjectPtr<GstPad> pad_;
  ObjectPtr<GstBufferPool> pool_;
};

}  // namespace cudachunk::test

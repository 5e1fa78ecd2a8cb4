// Video frames in another plugin's device memory, memory:CUDAMemory.
//
// This is all that the stages and the API know of it. plugins/nvcodec defines what foreign.cpp
// does not, and no other folder includes a header from there.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "plugins/format/caps.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {
class Lane;
}

namespace cudachunk::foreign {

/// A frame as a block, whose log orders our work with its owner's.
struct Frame {
  BlockPtr block;
  GstVideoInfo layout;
  /// Whether our kernels reach it. In another CUDA context only copies do.
  bool shared;
};

// Caps and queries

/// The formats that pass `filter`, in foreign memory. Empty in a build without the bridge.
[[nodiscard]] CapsPtr frame_caps(const VideoFilter& filter);

/// The same formats in system memory. Listed first, they make a source that is free to choose
/// pick what it picks for stock's elements.
[[nodiscard]] CapsPtr preferred_caps();

/// Answers an allocation query for a stage with `depth` frames in flight, if it is about foreign
/// memory.
void declare_needs(GstQuery* query, std::size_t depth);

// Contexts. Left alone, foreign elements make a private one, whose memory our kernels cannot reach.
// So a stage that is asked offers the GPU's primary context, unless somebody else has one.

/// Opens the device that the stage would run on, or throws.
using OpenDevice = std::function<std::shared_ptr<Device>()>;

/// Answers a context query that came to `pad`, or passes it on.
[[nodiscard]] bool answer_context_query(GstPad* pad, GstQuery* query, const OpenDevice& open);

/// The GPU of the context that the element, its neighbours or the application have, if any.
[[nodiscard]] std::optional<int> find_gpu(GstElement* element);

/// Leaves a context with the pipeline, for the decoders that a decodebin starts before it links
/// them. Does nothing if none of those is installed.
void offer_context_in_advance(GstElement* element, const OpenDevice& open);

// Reading

/// The CUDA index of the GPU that the buffer lies on.
/// @throws FormatError unless the buffer is a foreign frame, as do the functions that borrow one.
[[nodiscard]] int gpu_of(GstBuffer* buffer);
/// Empty unless the memory is foreign.
[[nodiscard]] std::optional<int> gpu_of(GstMemory* memory);
/// The end of the work so far on the stream that such a memory names.
[[nodiscard]] Fence end_of_writing(GstMemory* memory, const std::shared_ptr<Device>& device);

/// Takes frames into a stage. For the streaming thread.
class FrameReader : Immovable {
 public:
  [[nodiscard]] static std::unique_ptr<FrameReader> make();
  /// Waits until every frame has gone back.
  virtual ~FrameReader() = default;

  /// The buffer's frame, for reading where it lies. The buffer is held until the block is gone
  /// and the reads in its log have ended: a decoder reuses a surface without asking any stream.
  [[nodiscard]] virtual Frame borrow(GstBuffer* buffer, const GstVideoInfo& video,
                                     const Placement& placement) = 0;
};

/// The same for a caller that is no stage. Any thread. Unless it is `ordered`, the log knows
/// nothing of the owner's work.
[[nodiscard]] Frame borrow_once(GstBuffer* buffer, const GstVideoInfo& video,
                                const Placement& placement, bool ordered);

/// Enqueues a copy of the frame into a block, in the default layout `video`. `counted` is what the
/// copy adds to the stage's statistics.
void copy_to_block(Lane& lane, const Frame& frame, const GstVideoInfo& video, const Block& to,
                   std::size_t counted);

// Writing

/// Gives a stage frames to write its results into, and hands them downstream. One thread at a time
/// may use it, in stream order, after the caps have been pushed.
class FrameWriter : Immovable {
 public:
  [[nodiscard]] static std::unique_ptr<FrameWriter> make(GstPad* src_pad,
                                                         const Interrupt& interrupt);
  virtual ~FrameWriter() = default;

  /// Makes the next acquire() ask downstream again. Any thread.
  virtual void reconsider() noexcept = 0;

  /// A frame whose log holds its earlier readers. The next call here is hand_over().
  [[nodiscard]] virtual Frame acquire(const GstVideoInfo& video, const Placement& placement) = 0;

  /// Orders the consumer after the write in the frame's log, and returns a buffer of the frame
  /// that is otherwise like `like`. Null if interrupted.
  [[nodiscard]] virtual BufferPtr hand_over(GstBuffer* like) = 0;

  /// Both, for a result that is already in `result`, in a block of ours.
  [[nodiscard]] BufferPtr hand_over_copy(Lane& lane, GstBuffer* result, const GstVideoInfo& video,
                                         const Placement& placement);
};

/// The reverse of copy_to_block(). It is not counted.
void copy_from_block(Lane& lane, const BlockView& from, const GstVideoInfo& video,
                     const Frame& frame);

}  // namespace cudachunk::foreign

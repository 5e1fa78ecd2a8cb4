#pragma once

#include <memory>
#include <optional>

#include "plugins/core/nvcodec/frame.hpp"

namespace cudachunk::nvcodec {

/// Takes nvcodec's frames into a stage. For the streaming thread.
class Inlet : Immovable {
 public:
  Inlet();
  /// Waits until every frame has gone back.
  ~Inlet();

  /// The CUDA index of the GPU that the buffer lies on.
  /// @throws FormatError unless the buffer is one of nvcodec's frames, as does borrow().
  [[nodiscard]] static int gpu_of(GstBuffer* buffer);

  /// The buffer's frame, for reading where it lies. The buffer is held until the block is gone
  /// and the reads in its log have ended: a decoder reuses a surface without asking any stream.
  [[nodiscard]] Frame borrow(GstBuffer* buffer, const GstVideoInfo& video,
                             const Placement& placement);

 private:
  class Returns;

  std::shared_ptr<Returns> returns_;
};

/// As Inlet::borrow(), for a caller that is no stage. Any thread.
/// Unless it is `ordered`, the log knows nothing of nvcodec's work.
[[nodiscard]] Frame borrow_once(GstBuffer* buffer, const GstVideoInfo& video,
                                const Placement& placement, bool ordered);

/// Empty unless the memory is nvcodec's. It does not open the library for other memory.
[[nodiscard]] std::optional<int> gpu_of_frame(GstMemory* memory);
/// The end of the work so far on the stream that such a memory names.
[[nodiscard]] Fence end_of_writing(GstMemory* memory, const std::shared_ptr<Device>& device);

/// Answers an allocation query for a stage with `depth` frames in flight, if it is about
/// memory:CUDAMemory.
void declare_needs(GstQuery* query, std::size_t depth);

/// Whether every consumer that answered the query did so through declare_needs().
[[nodiscard]] bool only_stages_answered(GstQuery* query);

}  // namespace cudachunk::nvcodec

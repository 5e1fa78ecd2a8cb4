#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/host/copy_threads.hpp"
#include "kernels/runtime/lane.hpp"
#include "kernels/runtime/slab_pool.hpp"
#include "plugins/elements/upload/cut.hpp"
#include "plugins/memory/foreign.hpp"

namespace cudachunk {

/// Moves cuts to the device: long runs of pinned memory directly, and the rest by way of a staging
/// block.
/// One thread at a time may use it.
class Uploader {
 public:
  /// A cut on its way into pinned memory.
  struct Staged {
    struct Transfer {
      std::size_t offset;
      const std::byte* from;
      std::size_t size;
    };

    [[nodiscard]] bool has_help() const { return batch && batch->has_help(); }

    Cut cut;
    std::vector<Transfer> transfers;
    std::vector<const Block*> reads;  ///< Logged for an application that asks when they were read.
    BlockPtr block;
    std::optional<CopyThreads::Batch> batch;  ///< Last, so that it ends before its memory goes.
  };

  /// A chunk on its way to the device.
  struct Sent {
    BufferPtr chunk;  ///< Null if interrupted.
    std::shared_ptr<AccessLog> log;
    bool holds_input = false;  ///< The lane keeps upstream's buffers until it retires the chunk.
  };

  explicit Uploader(const Placement& placement);

  /// From now on cuts are frames of `video`, and go into the writer's memory instead of blocks.
  /// Null undoes that.
  void set_frame_writer(std::shared_ptr<foreign::FrameWriter> frame_writer,
                        const GstVideoInfo* video);

  /// From now on the device reverses the bytes of each number of this width, unless that is 1.
  void set_swapped_bytes(Lane& lane, int width);

  /// Starts the host's copies, without waiting for them.
  [[nodiscard]] std::unique_ptr<Staged> stage(Cut cut);

  /// Enqueues the transfers and returns the device buffer. Ordinary input is free again on return;
  /// pinned input may stay referenced until `lane` retires the chunk.
  [[nodiscard]] Sent upload(Lane& lane, std::unique_ptr<Staged> staged);

  /// Any thread.
  [[nodiscard]] GstAllocator* allocator() const noexcept { return allocator_.get(); }

 private:
  Sent upload_frame(Lane& lane, const std::shared_ptr<Staged>& sources, GstBuffer* metadata);

  std::shared_ptr<foreign::FrameWriter> frame_writer_;
  GstVideoInfo video_{};
  int swapped_bytes_ = 1;
  BlockPool device_pool_;
  BlockPool staging_pool_;
  // Apart, so that a source that keeps its buffers cannot use ours up.
  std::shared_ptr<SlabPool> source_pool_;
  ObjectPtr<GstAllocator> allocator_;
  std::shared_ptr<CopyThreads> copy_threads_ = CopyThreads::shared();
};

}  // namespace cudachunk

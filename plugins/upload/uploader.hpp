#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/copy_crew.hpp"
#include "plugins/core/lane.hpp"
#include "plugins/core/nvcodec/outlet.hpp"
#include "plugins/upload/cut.hpp"

namespace cudachunk {

/// Moves cuts to the device: pinned pieces directly, and the others by way of a staging block.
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
    BlockPtr block;
    std::optional<CopyCrew::Batch> batch;  ///< Last, so that it ends before its memory goes.
  };

  /// A chunk on its way to the device.
  struct Sent {
    BufferPtr chunk;  ///< Null if interrupted.
    std::shared_ptr<AccessLog> log;
  };

  explicit Uploader(const Placement& placement);

  /// From now on cuts are frames of `video`, and go into the outlet's memory instead of blocks.
  /// Null undoes that.
  void aim_at(nvcodec::Outlet* outlet, const GstVideoInfo* video);

  /// Starts the host's copies, without waiting for them.
  [[nodiscard]] std::unique_ptr<Staged> stage(Cut cut);

  /// Enqueues the transfers and returns the device buffer. Staged input is free again on return;
  /// pinned input stays referenced until `lane` retires the chunk.
  [[nodiscard]] Sent upload(Lane& lane, std::unique_ptr<Staged> staged);

  /// Any thread.
  [[nodiscard]] GstAllocator* allocator() const noexcept { return allocator_.get(); }

 private:
  Sent upload_frame(Lane& lane, const std::shared_ptr<Staged>& sources, GstBuffer* metadata);

  nvcodec::Outlet* outlet_ = nullptr;
  GstVideoInfo video_{};
  BlockPool device_pool_;
  BlockPool staging_pool_;
  std::shared_ptr<BlockPool> source_pool_;  // Apart, so that a hoarding source cannot use ours up.
  ObjectPtr<GstAllocator> allocator_;
  std::shared_ptr<CopyCrew> crew_ = CopyCrew::shared();
};

}  // namespace cudachunk

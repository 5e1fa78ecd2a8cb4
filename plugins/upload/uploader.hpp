#pragma once

#include <memory>

#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/copy_crew.hpp"
#include "plugins/core/lane.hpp"
#include "plugins/upload/cut.hpp"

namespace cudachunk {

/// Moves cuts to the device: pinned pieces directly, and the others by way of a staging block.
/// One thread at a time may upload.
class Uploader {
 public:
  explicit Uploader(const Placement& placement);

  /// Enqueues the copies and returns the device buffer. Staged input is free again on return;
  /// pinned input stays referenced until `lane` retires the chunk.
  [[nodiscard]] BufferPtr upload(Lane& lane, Cut cut);

  [[nodiscard]] GstAllocator* allocator() const noexcept { return allocator_.get(); }

 private:
  BlockPool device_pool_;
  BlockPool staging_pool_;
  std::shared_ptr<BlockPool> source_pool_;  // Apart, so that a hoarding source cannot use ours up.
  ObjectPtr<GstAllocator> allocator_;
  std::shared_ptr<CopyCrew> crew_ = CopyCrew::shared();
};

}  // namespace cudachunk

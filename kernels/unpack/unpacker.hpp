#pragma once

#include <mutex>

#include "kernels/runtime/timing/timeline.hpp"
#include "kernels/unpack/packed_batch.hpp"

namespace cudachunk::store {

/// Sends packed batches to a device, and unpacks them there. Thread-safe: each batch under way has
/// a lane of its own, so that one crosses the link while others are unpacked.
class Unpacker : Immovable {
 public:
  Unpacker(const Placement& placement, TrackOwner owner);
  ~Unpacker();

  [[nodiscard]] const Placement& placement() const noexcept { return results_.placement(); }
  [[nodiscard]] BlockPool& pinned() noexcept { return pinned_; }

  /// The batch's items. It waits until they are there, because nobody may see them before every
  /// block is known to be whole. Null if one is not.
  [[nodiscard]] BlockPtr unpack(const PackedBatch& packed);

 private:
  class Worker;

  [[nodiscard]] std::unique_ptr<Worker> take_worker();

  TrackOwner owner_;
  BlockPool pinned_;
  BlockPool results_;
  std::mutex mutex_;  // Guards the next.
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace cudachunk::store

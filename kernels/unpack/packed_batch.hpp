#pragma once

#include "kernels/formats/codecs/framing.hpp"
#include "kernels/formats/store/batch.hpp"
#include "kernels/runtime/block_pool.hpp"
#include "kernels/unpack/scheme.hpp"

namespace cudachunk::store {

/// The chunks of a batch in pinned memory, still packed, and checked as far as they can be so.
class PackedBatch {
 public:
  /// Pinned memory that crosses the link as one transfer.
  struct Slab {
    BlockPtr block;
    std::size_t used = 0;
  };

  struct Chunk {
    std::uint64_t number;
    std::size_t slab = 0;  ///< Among those of its part.
    Framing framing;       ///< Without blocks if it is missing.
    bool is_shuffled = false;
  };

  struct Part {
    std::vector<Slab> slabs;
    std::vector<Chunk> chunks;
  };

  PackedBatch(Batch batch, Scheme scheme)
      : batch_{std::move(batch)}, scheme_{scheme}, parts_(batch_.parts()) {}

  /// Threads may read different parts at once. A chunk that has skipped a codec, or that only
  /// libzstd can check, is unpacked here.
  /// @throws UserError, without the chunk's name. Batch::read() meets the same, and names it.
  void read(std::size_t part, BlockPool& pinned);

  [[nodiscard]] const Batch& batch() const noexcept { return batch_; }
  [[nodiscard]] const Scheme& scheme() const noexcept { return scheme_; }
  [[nodiscard]] const std::vector<Part>& parts() const noexcept { return parts_; }

 private:
  [[nodiscard]] std::optional<Framing> framing_of(const Codecs& codecs, ConstBytes packed) const;

  Batch batch_;
  Scheme scheme_;
  std::vector<Part> parts_;
};

}  // namespace cudachunk::store

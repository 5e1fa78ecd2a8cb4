#include "kernels/runtime/slab_pool.hpp"

#include <algorithm>
#include <utility>

namespace cudachunk {
namespace {

// Each end of a slab costs a transfer, which is little against this.
constexpr std::size_t kSlabBytes = std::size_t{4} << 20;

// From here on a transfer for each buffer is cheap, and a block of its own is reused sooner, while
// it is still in the processor's cache.
constexpr std::size_t kOwnBlockBytes = std::size_t{512} << 10;

}  // namespace

Slice SlabPool::acquire(std::size_t bytes, std::size_t alignment) {
  if (bytes >= kOwnBlockBytes)
    return {blocks_.over_loan_limit() ? nullptr : blocks_.acquire(bytes)};
  const std::size_t step = std::min(alignment, kBlockAlignment);
  const std::scoped_lock lock{mutex_};
  std::size_t offset = (rest_.offset + step - 1) / step * step;
  if (!rest_.block || offset + bytes > rest_.block->capacity()) {
    rest_ = {};
    if (blocks_.over_loan_limit()) return {};
    // The first is short, because a source with a pool of a few small frames never needs more.
    rest_.block = blocks_.acquire(std::exchange(had_slab_, true) ? kSlabBytes : kOwnBlockBytes);
    offset = 0;
  }
  rest_.offset = offset + bytes;
  return {rest_.block, offset};
}

}  // namespace cudachunk

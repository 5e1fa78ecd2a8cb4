#include "kernels/runtime/block_pool.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <map>
#include <mutex>

#include "kernels/runtime/log.hpp"
#include "kernels/runtime/watcher.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;

// How much a pool keeps in blocks that are too small for its latest request.
constexpr std::size_t kSmallBlockBytes = 64 * kMiB;

// Gathered chunks come in every length, so small sizes share few classes. Large ones waste at
// most an eighth.
std::size_t size_class(std::size_t bytes) {
  if (bytes <= 4 * kMiB) return std::bit_ceil(std::max(bytes, kLeastBlockBytes));
  const std::size_t step = std::max(std::bit_floor(bytes), 4 * kMiB) / 8;
  return (bytes + step - 1) / step * step;
}

}  // namespace

Block::Block(Placement placement, Space space, std::size_t capacity)
    : placement_{std::move(placement)},
      space_{space},
      capacity_{capacity},
      data_{placement_.device->allocate(space, capacity)} {}

Block::Block(Placement placement, std::span<std::byte> memory, std::shared_ptr<const void> owner)
    : placement_{std::move(placement)},
      space_{Space::kDevice},
      capacity_{memory.size()},
      data_{memory.data()},
      owner_{std::move(owner)} {}

Block::~Block() {
  try {
    log_->wait(Access::kWrite);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a broken device runs nothing.
  }
  if (!owner_) placement_.device->release(space_, data_);
}

// The idle blocks, and a count of the others. Blocks leave by value, so that they are freed outside
// the lock.
class BlockPool::FreeList {
 public:
  using Blocks = std::list<std::unique_ptr<Block>>;

  // The block that has been idle longest, unless fewer than `rotation` are large enough.
  std::unique_ptr<Block> take_oldest(std::size_t bytes, std::size_t rotation) {
    const std::scoped_lock lock{mutex_};
    const auto fits = [&](const auto& block) { return block->capacity() >= bytes; };
    const auto idle = static_cast<std::size_t>(std::ranges::count_if(idle_, fits));
    std::size_t lent = 0;
    for (const auto& [capacity, count] : lent_) lent += capacity >= bytes ? count : 0;
    if (idle == 0 || idle + lent < rotation) return nullptr;
    return remove(std::ranges::find_if(idle_, fits));
  }

  // The newest of the smallest blocks that are large enough.
  std::unique_ptr<Block> take_newest(std::size_t bytes) {
    const std::scoped_lock lock{mutex_};
    auto best = idle_.end();
    for (auto at = idle_.begin(); at != idle_.end(); ++at) {
      const std::size_t capacity = (*at)->capacity();
      if (capacity >= bytes && (best == idle_.end() || capacity <= (*best)->capacity())) best = at;
    }
    return best == idle_.end() ? nullptr : remove(best);
  }

  // Takes out the oldest blocks smaller than `capacity`, all but `keep` bytes of them.
  Blocks take_smaller_than(std::size_t capacity, std::size_t keep) {
    const std::scoped_lock lock{mutex_};
    Blocks taken;
    std::size_t seen = 0;
    for (auto next = idle_.end(); next != idle_.begin();) {
      const auto block = std::prev(next);
      const bool small = (*block)->capacity() < capacity;
      if (small) seen += (*block)->capacity();
      if (small && seen > keep) {
        taken.splice(taken.end(), idle_, block);
      } else {
        next = block;
      }
    }
    return taken;
  }

  void note_loan(std::size_t capacity) {
    const std::scoped_lock lock{mutex_};
    ++lent_[capacity];
  }

  void give_back(std::unique_ptr<Block> block) {
    const std::scoped_lock lock{mutex_};
    --lent_[block->capacity()];
    idle_.push_back(std::move(block));
  }

  bool lent_over(std::size_t most_blocks, std::size_t most_bytes) {
    const std::scoped_lock lock{mutex_};
    std::size_t blocks = 0;
    std::size_t bytes = 0;
    for (const auto& [capacity, count] : lent_) {
      blocks += count;
      bytes += count * capacity;
    }
    return blocks > most_blocks && bytes > most_bytes;
  }

 private:
  std::unique_ptr<Block> remove(Blocks::iterator at) {
    auto block = std::move(*at);
    idle_.erase(at);
    return block;
  }

  std::mutex mutex_;
  Blocks idle_;                              // In the order that they came back.
  std::map<std::size_t, std::size_t> lent_;  // Counts, by capacity.
};

struct BlockPool::ReturnToPool {
  void operator()(Block* returned) const {
    std::unique_ptr<Block> owned{returned};
    if (const auto alive = free_list.lock()) {
      alive->give_back(std::move(owned));
    } else if (owned->is_exported()) {
      static_cast<void>(free_when_idle(std::move(owned)));
    }
  }

  std::weak_ptr<FreeList> free_list;
};

BlockPool::BlockPool(Placement placement, Space space)
    : BlockPool{std::move(placement), space, std::make_shared<FreeList>()} {}

BlockPool::BlockPool(Placement placement, Space space, std::shared_ptr<FreeList> free_list)
    : placement_{std::move(placement)}, space_{space}, free_list_{std::move(free_list)} {}

BlockPtr BlockPool::acquire(std::size_t bytes, const Placement& placement) {
  const std::size_t capacity = size_class(bytes);
  // Device blocks come back while still in use, so reusing the newest would put each chunk
  // behind the one before. A stage runs one chunk ahead of a full neighbour, hence the extra one.
  // Pinned blocks come back idle, and the newest may still be in cache.
  auto block = space_ == Space::kDevice ? free_list_->take_oldest(capacity, placement.depth + 1)
                                        : free_list_->take_newest(capacity);
  if (!block) {
    log_info("Allocating " + std::to_string(capacity) + " bytes of " +
             (space_ == Space::kDevice ? "device" : "pinned") + " memory for a chunk of " +
             std::to_string(bytes) + ": the pool has no block to spare at depth " +
             std::to_string(placement.depth));
    free_list_->take_smaller_than(capacity, kSmallBlockBytes);
    try {
      block = std::make_unique<Block>(placement_, space_, capacity);
    } catch (const OutOfMemory&) {
      if (free_list_->take_smaller_than(capacity, 0).empty()) throw;
      block = std::make_unique<Block>(placement_, space_, capacity);
    }
  }
  block->placement_ = placement;
  free_list_->note_loan(block->capacity());
  return {block.release(), ReturnToPool{free_list_}};
}

BlockPtr BlockPool::acquire_beside(const BlockPtr& sibling, std::size_t bytes) {
  const auto* deleter = std::get_deleter<ReturnToPool>(sibling);
  if (auto free_list = deleter != nullptr ? deleter->free_list.lock() : nullptr) {
    return BlockPool{sibling->placement(), Space::kDevice, std::move(free_list)}.acquire(bytes);
  }
  return free_when_idle(std::make_unique<Block>(sibling->placement(), Space::kDevice, bytes));
}

bool BlockPool::over_loan_limit() const {
  // Beyond those in flight, a neighbour fills or reads one, and sinks keep their last two.
  return free_list_->lent_over(placement_.depth + 3, kLoanBytes);
}

}  // namespace cudachunk

#include "plugins/python/results.hpp"

#include <algorithm>

#include "kernels/operations/common/packer.hpp"
#include "kernels/runtime/watcher.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::python {
namespace {

// More than a pipeline has in flight by default. A program may keep any number of results.
constexpr std::size_t kMostWatched = 16;

bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) {
  return std::less{}(a.data(), b.data() + b.size()) && std::less{}(b.data(), a.data() + a.size());
}

}  // namespace

std::vector<Result> Results::in_use() const {
  std::vector<Result> held;
  for (const Lent& lent : latest_) {
    if (auto owner = lent.owner.lock())
      held.push_back({.bytes = lent.bytes, .owner = std::move(owner)});
  }
  return held;
}

MemoryPtr Results::take(Lane& lane, BlockPool& pool, const Placement& placement,
                        const Result& result, const Fence& written,
                        std::span<const Result> earlier) {
  if (std::ranges::any_of(earlier,
                          [&](auto& other) { return overlap(other.bytes, result.bytes); })) {
    throw UserError{
        "The function returned the memory of an earlier result again, while that was still in "
        "use. Return a copy, as by clone()."};
  }
  const std::size_t size = result.bytes.size();
  // The function's next call does not wait for any stream before it writes to the host.
  if (result.on_host && (lane.device()->backend() == Backend::kCuda || !result.is_given_away)) {
    const BlockPtr block = pool.acquire(size, placement);
    block->log()->wait(Access::kWrite);
    lane.device()->copy_now(block->data(), result.bytes.data(), size);
    return wrap_block(Space::kDevice, block, size);
  }
  const BlockPtr theirs =
      free_when_idle(std::make_unique<Block>(placement, result.bytes, result.owner));
  theirs->log()->add(Access::kWrite, written);
  if (!result.is_given_away) {
    const BlockPtr block = pool.acquire(size, placement);
    lane.submit({.reads = {theirs.get()}, .writes = block.get()},
                [&](Stream& stream) { stream.copy(block->data(), theirs->data(), size); });
    return wrap_block(Space::kDevice, block, size);
  }
  if (latest_.size() == kMostWatched) latest_.pop_front();
  latest_.push_back({result.bytes, result.owner});
  MemoryPtr memory = wrap_block(Space::kDevice, theirs, size);
  GST_MINI_OBJECT_FLAG_SET(memory.get(), GST_MEMORY_FLAG_READONLY);
  return memory;
}

MemoryPtr padded(Lane& lane, BlockPool& pool, const BlockView& frame, const Layout& video) {
  const BlockPtr block = pool.acquire(video.bytes, frame.block->placement());
  lane.submit({.reads = {frame.block.get()}, .writes = block.get()}, [&](Stream& stream) {
    stream.zero(block->data(), video.bytes);
    kernels::Packer{lane.device(), video.packed()}.unpack(
        stream, {.data = reinterpret_cast<std::uint8_t*>(frame.data())},
        {.data = reinterpret_cast<std::uint8_t*>(block->data()), .layout = &video});
  });
  return wrap_block(Space::kDevice, block, video.bytes);
}

}  // namespace cudachunk::python

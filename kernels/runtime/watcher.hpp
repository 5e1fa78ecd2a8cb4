// One thread per process that acts when device work has ended.
//
// CUDA's own host callbacks cannot: they may not call CUDA, and never fire after a fault.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "kernels/runtime/block_pool.hpp"

namespace cudachunk {

/// Gets the failure of the work, or null. It must not throw.
using Continuation = std::function<void(const std::exception_ptr&)>;

/// Calls `then` exactly once, on the watcher's thread and under no lock, when all `fences` are
/// reached or one has failed. Those that are ready together run in the order that they were added.
void when_reached(std::vector<Fence> fences, Continuation then);

/// Shares a block whose last owner does not wait for its logged accesses: the watcher does.
[[nodiscard]] BlockPtr free_when_idle(std::unique_ptr<Block> block);

}  // namespace cudachunk

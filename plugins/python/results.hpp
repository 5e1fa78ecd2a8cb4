// Device memory of what a function returns.
#pragma once

#include "kernels/runtime/lane.hpp"
#include "plugins/memory/memory.hpp"
#include "plugins/python/calls.hpp"

namespace cudachunk::python {

/// The result's own memory where that is safe, and else a copy that is made before the next call's
/// work. `written` is the end of its call's work.
[[nodiscard]] MemoryPtr memory_of(const Result& result, const Fence& written, Lane& lane,
                                  BlockPool& pool, const Placement& placement);

/// A packed frame with the padding that `video` has.
[[nodiscard]] MemoryPtr padded(Lane& lane, BlockPool& pool, const BlockView& frame,
                               const Layout& video);

}  // namespace cudachunk::python

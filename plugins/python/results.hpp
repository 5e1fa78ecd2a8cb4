#pragma once

#include <deque>

#include "kernels/runtime/lane.hpp"
#include "plugins/memory/memory.hpp"
#include "plugins/python/calls.hpp"

namespace cudachunk::python {

/// Makes device memory of what a function returns, without a copy where that is safe.
class Results {
 public:
  /// Call this before each call. While it is held, no earlier result that is still in use can be
  /// freed, so a new one at the same address has been written over it.
  [[nodiscard]] std::vector<Result> in_use() const;

  /// `written` is the end of the call's work.
  /// @throws UserError if the result overlaps one of `earlier`.
  [[nodiscard]] MemoryPtr take(Lane& lane, BlockPool& pool, const Placement& placement,
                               const Result& result, const Fence& written,
                               std::span<const Result> earlier);

 private:
  struct Lent {
    std::span<std::byte> bytes;
    std::weak_ptr<const void> owner;
  };

  std::deque<Lent> latest_;
};

/// A packed frame with the padding that `video` has.
[[nodiscard]] MemoryPtr padded(Lane& lane, BlockPool& pool, const BlockView& frame,
                               const Layout& video);

}  // namespace cudachunk::python

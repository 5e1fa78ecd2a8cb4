// The launches that cover a stretch of samples, in any of our layouts.
#pragma once

#include <span>
#include <vector>

#include "kernels/map/run.hpp"
#include "plugins/core/intake.hpp"
#include "plugins/core/item.hpp"

namespace cudachunk {

/// A chunk, from its sample `offset` on.
struct Cursor {
  const Operand* operand;
  const Item* item;
  std::size_t offset = 0;
};

/// `count` samples of each, numbered from the output's offset. Video comes as whole frames of one
/// structure, and planar audio as whole frames too.
[[nodiscard]] std::vector<kernels::Run> runs_of(std::span<const Cursor> inputs,
                                                const Cursor& output, std::size_t count);

}  // namespace cudachunk

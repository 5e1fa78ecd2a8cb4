// All that a map's code depends on.
#pragma once

#include <optional>
#include <vector>

#include "kernels/expression/program.hpp"
#include "kernels/formats/npy/header.hpp"
#include "kernels/operations/map/region.hpp"

namespace cudachunk::kernels {

/// How a place in an item finds its place in an array: the sum, over the terms, of
/// `place / divisor % extent * stride`.
struct Broadcast {
  struct Term {
    std::size_t divisor;
    std::size_t extent;
    std::size_t stride;
  };

  /// Empty unless NumPy would broadcast the array to the item's shape.
  [[nodiscard]] static std::optional<Broadcast> between(const Shape& array, const Shape& item);

  std::vector<Term> terms;
  int parts = 1;  ///< 2 for a complex array.
};

struct MapPlan {
  expression::Program program;
  std::vector<Encoding> inputs;
  Encoding output;
  std::vector<Broadcast> arrays;
  std::size_t item = 1;      ///< In samples.
  std::size_t channels = 1;  ///< A divisor of `item`.
  bool contiguous = true;    ///< The regions are single rows without gaps.
};

/// How the faster kernel walks such a row. loops.cuh explains it.
struct Tiling {
  /// Empty if that kernel does not suit the plan.
  [[nodiscard]] static std::optional<Tiling> of(const MapPlan& plan);

  std::size_t lanes;
  std::size_t period;
  std::size_t lines;
  std::size_t unroll;
};

/// The plan's item, or 1 if nothing depends on the place in it.
[[nodiscard]] std::size_t cycle_of(const MapPlan& plan);

}  // namespace cudachunk::kernels

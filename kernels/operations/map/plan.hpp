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

/// For a map that needs its stream's axes: one with neighbours, index(), or inputs that broadcast.
struct Stencil {
  /// A sample that the program reads.
  struct Tap {
    std::size_t input;
    std::int64_t time;
    std::vector<std::int64_t> offsets;  ///< Along each axis of `shape`.
  };

  /// Gives an offset of 0 to each input, and then the program's neighbours theirs.
  void find_taps(const expression::Program& program);
  /// Of the input's item, with leading axes of 1 where it has fewer than `shape`.
  [[nodiscard]] Shape shape_of(std::size_t input) const;
  /// `ch`, for a place in an item.
  [[nodiscard]] int component(std::size_t place) const {
    return components[place / component_stride % components.size()];
  }

  Shape shape;  ///< Of an output item.
  std::vector<Shape> inputs;
  Edge edge = Edge::kConstant;
  std::vector<Tap> taps;
  std::vector<int> components;  ///< Of video, as in Layout.
  std::size_t component_stride = 1;
  double carry = 1;  ///< As in Region, for alpha and padding.
};

/// How the kernel of a Stencil shares the outputs among its threads. stencil.cuh explains it.
struct StencilTiling {
  static constexpr std::size_t kTimes = 8;

  [[nodiscard]] static StencilTiling of(const expression::Program& program, const Stencil& stencil);

  [[nodiscard]] std::size_t threads_for(std::size_t items) const;

  int row_axis = -1;
  std::size_t rows = 1;
  std::size_t spacing = 1;
  std::size_t item_threads = 1;
};

struct MapPlan {
  expression::Program program;
  std::vector<Encoding> inputs;
  Encoding output;
  std::vector<Broadcast> arrays;
  std::size_t item = 1;      ///< In samples.
  std::size_t channels = 1;  ///< A divisor of `item`.
  bool contiguous = true;    ///< The regions are single rows without gaps.
  std::optional<Stencil> stencil;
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

// What a function gets, and what its results mean for the stream.
#pragma once

#include <optional>

#include "kernels/operations/operation.hpp"
#include "plugins/format/format.hpp"
#include "plugins/python/calls.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk::python {

/// The arguments of gstcudachunk.step().
struct Grouping {
  [[nodiscard]] bool has_neighbours() const { return before != 0 || after != 0; }

  std::uint64_t items = 0;  ///< 0 for as many as have come.
  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

/// The items of one call: its own, and those with their neighbours.
struct Group {
  Interval own;
  Interval given;
};

/// So many items `in` give so many `out`.
struct Ratio {
  bool operator==(const Ratio&) const = default;

  std::uint64_t in = 1;
  std::uint64_t out = 1;
};

/// What decides a result's caps.
struct ResultKind {
  bool operator==(const ResultKind&) const = default;

  SampleType type = SampleType::kFloat32;
  Shape item;
  std::optional<Ratio> ratio;  ///< Empty if the count of a result follows from nothing.
  std::size_t batch = 0;       ///< Unless 0, the results are those of a batch's frames.
};

/// One item as a function gets it, with a type.
/// @throws FormatError if no array holds it.
[[nodiscard]] Layout given_item(const Layout& input);

/// The caps of so many of those.
[[nodiscard]] CapsPtr given_caps(const Layout& item, std::uint64_t count);

/// The plan that holds if the function keeps the count of its items, and their type.
[[nodiscard]] kernels::Plan assumed_plan(const Layout& input, const Grouping& grouping);

/// Undoes what a function leaves to be understood: a frame may come back without the axis of
/// items, and integer I/Q has to come back with an axis for its parts.
void complete(Result& result, const Format& input, const Layout& item, const Group& group);

/// What the first result, of `count` items, says of all.
[[nodiscard]] std::optional<Ratio> ratio_of(std::uint64_t count, const Group& group,
                                            const Grouping& grouping);

/// Those of a result's `count` items that do not stem from neighbours.
/// @throws UserError if nobody can tell.
[[nodiscard]] Interval own_results(std::uint64_t count, const Group& group,
                                   const std::optional<Ratio>& ratio);

/// The input's media where it has a format for the result, and else a tensor.
[[nodiscard]] CapsPtr result_caps(GstCaps* input, const Layout& item, const ResultKind& kind);

}  // namespace cudachunk::python

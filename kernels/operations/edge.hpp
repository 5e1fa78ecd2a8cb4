// What lies beyond the ends of an axis, as in scipy.ndimage. Generated kernels include this too.
#pragma once

#include "kernels/encoding.hpp"

namespace cudachunk::kernels {

enum class Edge : std::uint8_t {
  kConstant,  ///< 0 0 | a b c | 0 0
  kNearest,   ///< a a | a b c | c c
  kReflect,   ///< b a | a b c | c b
  kMirror,    ///< c b | a b c | b a
  kWrap,      ///< b c | a b c | a b
};

template <class Place>
CUDACHUNK_FOLDED bool is_inside(Place at, Place length) {
  return at >= 0 && at < length;
}

/// The place that stands for `at`. For kConstant it is the nearest, which the caller must ignore.
template <class Place>
CUDACHUNK_FOLDED Place place_within(Edge edge, Place at, Place length) {
  if (edge == Edge::kConstant || edge == Edge::kNearest || length == 1) {
    const Place last = at < length ? at : length - 1;
    return at < 0 ? 0 : last;
  }
  const Place repeated = edge == Edge::kReflect ? 1 : 0;  // Whether the ends come twice.
  const Place period = edge == Edge::kWrap ? length : 2 * (length - 1 + repeated);
  Place phase = at % period;
  phase += phase < 0 ? period : 0;
  return phase < length ? phase : period - repeated - phase;
}

/// The packed items of a run that are on the device. Numbers count from the chunk's first.
struct RunItems {
  /// Where the item lies that stands for `item`. A place beyond the chunk is beyond the run.
  CUDACHUNK_FOLDED const std::uint8_t* find(Edge edge, std::int64_t item,
                                            std::int64_t item_bytes) const {
    if (!has(item)) item = place_within(edge, item + earlier, earlier + count) - earlier;
    return at(item, item_bytes);
  }
  CUDACHUNK_FOLDED const std::uint8_t* at(std::int64_t item, std::int64_t item_bytes) const {
    return (item < 0 ? held_end : data) + item * item_bytes;
  }
  CUDACHUNK_FOLDED bool has(std::int64_t item) const { return item >= -earlier && item < count; }

  const std::uint8_t* data;
  const std::uint8_t* held_end;
  std::int64_t count;
  std::int64_t earlier;  ///< Items of the run before the chunk, whether held or not.
};

}  // namespace cudachunk::kernels

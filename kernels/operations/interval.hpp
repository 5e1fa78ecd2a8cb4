// Counts and ranges of items.
#pragma once

#include <algorithm>
#include <cstdint>

namespace cudachunk::kernels {

/// More items than any stream has.
inline constexpr std::uint64_t kEndless = std::uint64_t{1} << 62;

/// `whole` over `part`, rounded up.
[[nodiscard]] constexpr std::uint64_t parts_of(std::uint64_t whole, std::uint64_t part) {
  return (whole + part - 1) / part;
}

/// `a - b`, or 0 if that is negative.
[[nodiscard]] constexpr std::uint64_t excess(std::uint64_t a, std::uint64_t b) {
  return a - std::min(a, b);
}

/// The items of a stream from `first` up to `end`, which is not before it.
struct Interval {
  bool operator==(const Interval&) const = default;

  [[nodiscard]] std::uint64_t size() const { return end - first; }
  [[nodiscard]] bool empty() const { return first == end; }
  [[nodiscard]] std::uint64_t clamp(std::uint64_t item) const {
    return std::clamp(item, first, end);
  }
  [[nodiscard]] Interval within(Interval bounds) const {
    return {bounds.clamp(first), bounds.clamp(end)};
  }
  [[nodiscard]] bool covers(Interval other) const {
    return other.empty() || other.within(*this) == other;
  }

  std::uint64_t first = 0;
  std::uint64_t end = kEndless;
};

/// As Python's `start:stop`, in which negative numbers count from the end.
struct Slice {
  bool operator==(const Slice&) const = default;

  [[nodiscard]] bool needs_length() const { return start < 0 || stop < 0; }
  [[nodiscard]] Interval of(std::uint64_t length) const {
    const auto place = [&](std::int64_t at) {
      return at < 0 ? excess(length, -at) : std::min<std::uint64_t>(at, length);
    };
    return {place(start), std::max(place(start), place(stop))};
  }

  std::int64_t start = 0;
  std::int64_t stop = kEndless;
};

}  // namespace cudachunk::kernels

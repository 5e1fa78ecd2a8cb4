// The documented arithmetic, written apart from the kernels and sharing no code with them.
#pragma once

#include <string>

#include "gst-tests/support/data.hpp"
#include "kernels/sample_type.hpp"

namespace cudachunk::test {

[[nodiscard]] Bytes scaled(ByteView input, SampleType type, double factor);
[[nodiscard]] inline Bytes doubled(ByteView floats) {
  return scaled(floats, SampleType::kFloat32, 2);
}

/// `level`, scaled about `zero`, rounded half to even, and held between `low` and `high`.
[[nodiscard]] long long scaled_level(long long level, long long zero, long long low, long long high,
                                     double factor);

/// Where `actual` first differs from `expected`; empty if nowhere. NaNs of `type` are all alike.
[[nodiscard]] std::string difference(ByteView actual, ByteView expected,
                                     SampleType type = SampleType::kUint8);

}  // namespace cudachunk::test

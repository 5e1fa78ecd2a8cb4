// What the tests that hold a stream back send, and for how long they hold it.
#pragma once

#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {

inline constexpr auto kLate = 10ms;
inline constexpr std::size_t kChunk = 256 * kKiB;
inline constexpr const char* kUpload = "chunk-size=262144 depth=2";

inline Bytes chunks(std::size_t count) { return random_floats(count * kChunk / sizeof(float)); }

}  // namespace cudachunk::test

// What the tests that hold a stream back send, and for how long they hold it.
#pragma once

#include <utility>

#include "gst-tests/support/fixture.hpp"

namespace cudachunk::test {

inline constexpr auto kLate = 10ms;
inline constexpr std::size_t kChunk = 256 * kKiB;
inline constexpr const char* kUpload = "chunk-size=262144 depth=2";

inline Bytes chunks(std::size_t count) { return random_floats(count * kChunk / sizeof(float)); }

/// Lets only the first chunk reach `reader`. A late reader that got them all would hold the line
/// back, and the first chunk's block would not be reused before it had been read.
inline void drop_later_chunks(GstElement* reader) {
  const GstPadProbeCallback pass_first = [](GstPad*, GstPadProbeInfo*, gpointer seen) {
    return std::exchange(*static_cast<bool*>(seen), true) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  };
  const ObjectPtr<GstPad> pad{gst_element_get_static_pad(reader, "sink")};
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_BUFFER, pass_first, g_new0(bool, 1), g_free);
}

}  // namespace cudachunk::test

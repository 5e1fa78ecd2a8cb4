// Video frames as GStreamer's own unpacking reads them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "gst-tests/support/data.hpp"
#include "plugins/format/caps.hpp"

namespace cudachunk::test {

/// Alpha, then R, G and B or Y, U and V, each in the format's own depth.
using Pixels = std::vector<std::array<int, 4>>;

/// One for each format that passes `filter`.
[[nodiscard]] std::vector<GstVideoInfo> frames_of(const VideoFilter& filter, int width, int height);
[[nodiscard]] std::string caps_of(const GstVideoInfo& video);
[[nodiscard]] Pixels pixels_of(Bytes bytes, const GstVideoInfo& layout);

}  // namespace cudachunk::test

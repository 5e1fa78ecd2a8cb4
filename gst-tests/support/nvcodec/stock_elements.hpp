// Stock nvcodec in a process that has our plugins too.
#pragma once

#include <string>
#include <vector>

#include "gst-tests/support/scratch.hpp"

namespace cudachunk::test {

/// Names nvcodec's two elements "stockupload" and "stockdownload". False if it has none here, or
/// this build lacks the bridge or the short names.
[[nodiscard]] bool register_stock_elements();

/// The line with those two in place of cudaupload and cudadownload.
[[nodiscard]] std::string with_stock_elements(std::string line);

[[nodiscard]] bool has_element(const char* name);

/// The start of a command that runs without our plugins, with a registry in `files`.
[[nodiscard]] std::vector<std::string> without_our_plugins(const Scratch& files);

/// Encodes a moving picture into `files`, and returns the start of a line that parses it.
/// Empty without openh264enc.
[[nodiscard]] std::string h264_source(const Scratch& files, int width, int height, int frames);

}  // namespace cudachunk::test

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cudachunk::tracer {

/// The parameters in GST_TRACERS='cudachunk(file=trace.json,svg=timeline.svg)'.
struct Options {
  /// Takes what it understands, and describes the rest in `problems`.
  [[nodiscard]] static Options parse(std::string_view text);

  std::string file;
  std::string svg;
  std::uint64_t svg_from = 0;
  std::vector<std::string> problems;
};

}  // namespace cudachunk::tracer

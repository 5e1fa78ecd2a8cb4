// The .sigmf-meta file of a recording, after version 1.2 of the specification.
#pragma once

#include <string>
#include <vector>

#include "kernels/sample_type.hpp"

namespace cudachunk::sigmf {

inline constexpr std::string_view kMetaSuffix = ".sigmf-meta";
inline constexpr std::string_view kDataSuffix = ".sigmf-data";

/// What it takes to read the samples. One frame is a sample of each channel.
struct Metadata {
  /// Bytes of the dataset that are no samples.
  struct Header {
    std::uint64_t frame;  ///< The one that follows it, counted from the dataset's first.
    std::uint64_t bytes;
  };

  StoredType type;
  int channels = 1;
  double rate = 0;      ///< Frames in a second; 0 if it is not given.
  std::string dataset;  ///< A name in the same folder, for any but the .sigmf-data file.
  bool metadata_only = false;
  std::vector<Header> headers;  ///< In the order of the file.
  std::uint64_t trailing_bytes = 0;
};

/// @throws UserError, whose text continues a sentence that starts with the file's name.
[[nodiscard]] Metadata parse_metadata(std::string_view text);

}  // namespace cudachunk::sigmf

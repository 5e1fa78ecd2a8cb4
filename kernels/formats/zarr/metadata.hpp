// The JSON of Zarr. The functions throw InputError, whose text continues a sentence about the
// array.
#pragma once

#include <string_view>

#include "kernels/formats/store/chunk_sink.hpp"

namespace cudachunk::store::zarr {

/// Chunks that share a file, with an index of their offsets and sizes.
struct Sharding {
  Shape shape;
  Shape order;  ///< Of the index's axes, as in Grid.
  Codecs index_codecs;
  bool index_is_big_endian = false;
  bool index_is_first = false;
};

struct Metadata {
  StoredType type;
  Shape shape;  ///< Empty for a scalar, as is the next.
  Shape chunk;
  Shape order;  ///< As in Grid.
  Codecs codecs;
  std::vector<std::byte> fill;
  bool has_prefix = false;  ///< The name of a chunk starts with "c".
  char separator = '.';
  std::optional<Sharding> sharding;
};

/// Of .zarray or zarr.json.
[[nodiscard]] Metadata parse_metadata(std::string_view text);

/// Whether zarr.json is that of a group.
[[nodiscard]] bool is_group(std::string_view text);

/// From .zattrs or zarr.json; empty unless it is a number.
[[nodiscard]] std::optional<double> number_attribute(std::string_view text, const char* name);

/// The zarr.json for a sink.
[[nodiscard]] std::string make_metadata(const Chunking& chunking, const Codecs& codecs,
                                        std::uint64_t items);

}  // namespace cudachunk::store::zarr

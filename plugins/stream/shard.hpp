// What cudachunkfilesrc and the elements after it tell each other.
#pragma once

#include <cstdint>
#include <optional>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The part of a file that a stream is. It travels in a sticky event, before the data.
struct Shard {
  /// Empty for any other event.
  [[nodiscard]] static std::optional<Shard> from_event(GstEvent* event);
  [[nodiscard]] EventPtr to_event() const;

  unsigned index = 0;
  unsigned count = 1;
  std::uint64_t first = 0;  ///< The number of its first item in the whole stream.
};

/// How cudaupload would cut untyped bytes.
struct Cutting {
  std::uint64_t item_bytes;
  std::uint64_t chunk_bytes;
};

// The queries work in any state.
[[nodiscard]] std::optional<Cutting> ask_cutting(GstPad* src_pad);
[[nodiscard]] bool asks_cutting(GstQuery* query);
void answer_cutting(GstQuery* query, const Cutting& cutting);

/// The number of the source's shard among those on this host; 0 if nobody knows.
[[nodiscard]] unsigned ask_local_rank(GstPad* sink_pad);
[[nodiscard]] bool asks_local_rank(GstQuery* query);
void answer_local_rank(GstQuery* query, unsigned rank);

}  // namespace cudachunk

// What cudachunkfilesrc and the elements after it tell each other.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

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

/// How cudaupload would cut its input.
struct Cutting {
  std::uint64_t item_bytes;
  std::uint64_t chunk_bytes;
  std::string type;  ///< Its property.
  bool agrees;       ///< Its properties suit the caps. If not, the rest is for untyped bytes.
};

/// What cudachunkfilesrc knows of a file that it gives no caps.
struct FileStart {
  bool is_raw;         ///< The user or the metadata has said that there is no header.
  std::string head;    ///< The file's first bytes, for a shard that does not have them.
  std::uint64_t size;  ///< Of the whole file.
};

/// Enough to tell every kind of file by.
inline constexpr std::size_t kHeadBytes = 4096;

/// A field of a file source's caps, for a cudaupload with a big-endian `type`: the file is of that
/// type, and the source has already put its bytes in order.
inline constexpr const char* kWasBigEndian = "was-big-endian";

// The queries work in any state. Null caps mean untyped bytes.
[[nodiscard]] std::optional<Cutting> ask_cutting(GstPad* src_pad, GstCaps* caps);
[[nodiscard]] bool asks_cutting(GstQuery* query);
void answer_cutting(GstQuery* query, const std::function<Cutting(const GstCaps*)>& cutting_of);

/// `source` is the file source's own pad.
[[nodiscard]] std::optional<FileStart> ask_file_start(GstPad* source);
[[nodiscard]] bool asks_file_start(GstQuery* query);
void answer_file_start(GstQuery* query, const FileStart& start);

/// The number of the source's shard among those on this host; 0 if nobody knows.
[[nodiscard]] unsigned ask_local_rank(GstPad* sink_pad);
[[nodiscard]] bool asks_local_rank(GstQuery* query);
void answer_local_rank(GstQuery* query, unsigned rank);

}  // namespace cudachunk

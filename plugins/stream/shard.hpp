// What cudachunkfilesrc and the elements after it tell each other.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/operations/interval.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

using kernels::Interval;

/// What one run on the whole file would have at some pad. It counts the frames of batches.
struct Whole {
  /// The fewest whole grains that hold these items.
  [[nodiscard]] Interval in_grains(Interval wanted) const;

  std::uint64_t items = 0;
  std::uint64_t item_bytes = 1;
  std::uint64_t grain = 1;  ///< Shards are cut at multiples of so many items.
  bool batched = false;     ///< Those are a batch.
};

/// The part of a file that a stream is. It travels in a sticky event, before the data.
struct Shard {
  /// Empty for any other event.
  [[nodiscard]] static std::optional<Shard> from_event(GstEvent* event);
  [[nodiscard]] EventPtr to_event() const;

  /// Its part, if the whole is cut evenly. All items, if the whole is not known.
  [[nodiscard]] Interval share() const;
  /// Also sets `first`.
  void set_items(Interval part);
  [[nodiscard]] bool is_last() const { return index + 1 == count; }
  /// Whether the whole is known, and the stream may have less.
  [[nodiscard]] bool is_part() const {
    return whole && (count > 1 || items.size() != whole->items);
  }

  unsigned index = 0;
  unsigned count = 1;
  std::uint64_t first = 0;  ///< The number of its first item, or batch, in the whole stream.
  /// Empty once an element that we cannot plan for may have changed the stream.
  std::optional<Whole> whole;
  Interval items;  ///< Those of the whole that the stream has.
  /// What `items` was at the cudadownload before, if the whole was known there.
  std::optional<Interval> downloaded;
};

/// What a pad will carry, as far as that is known before any of it comes.
struct Outline {
  CapsPtr caps;  ///< Null for untyped bytes.
  Shard shard;   ///< With its whole, but without its items.
};

/// How cudaupload would cut its input.
struct Cutting {
  std::uint64_t item_bytes;
  std::uint64_t chunk_bytes;
  std::string type;  ///< Its property.
  bool agrees;       ///< Its properties suit the caps. If not, the rest is for untyped bytes.
};

/// A GPU unpacks a store in batches of at least so many of cudaupload's chunks. They leave it as
/// chunks of that size, since they come too fast for the usual ones.
inline constexpr std::size_t kChunksPerBatch = 16;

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

/// `source` is the file source's own pad, again.
[[nodiscard]] std::optional<Outline> ask_outline(GstPad* source);
[[nodiscard]] bool asks_outline(GstQuery* query);
void answer_outline(GstQuery* query, const Outline& outline);

/// The files from which the source with this pad reads its samples, with those that links lead to.
[[nodiscard]] std::vector<std::string> ask_files(GstPad* source);
[[nodiscard]] bool asks_files(GstQuery* query);
void answer_files(GstQuery* query, const std::vector<std::string>& files);

/// Whether a stage after the pad may leave out the start or the end of the stream.
[[nodiscard]] bool ask_slicing(GstPad* src_pad);
[[nodiscard]] bool asks_slicing(GstQuery* query);

/// The property of the cudaupload before the pad; 0 if there is none.
[[nodiscard]] GstClockTime ask_max_delay(GstPad* sink_pad);
[[nodiscard]] bool asks_max_delay(GstQuery* query);
void answer_max_delay(GstQuery* query, GstClockTime delay);

/// The number of the source's shard among those on this host; 0 if nobody knows.
[[nodiscard]] unsigned ask_local_rank(GstPad* sink_pad);
[[nodiscard]] bool asks_local_rank(GstQuery* query);
void answer_local_rank(GstQuery* query, unsigned rank);

}  // namespace cudachunk

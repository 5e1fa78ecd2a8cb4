// A dataset as a ChunkedArray. All of this needs the Lock, and throws InputError, whose text
// continues a sentence about the dataset.
#pragma once

#include <set>

#include "kernels/formats/hdf5/types.hpp"
#include "kernels/formats/store/dataset.hpp"

namespace cudachunk::store::hdf5 {

inline constexpr std::size_t kMostOpenSources = 16;

/// An open dataset of numbers.
struct Stored {
  /// Its title names the file that really holds it.
  Stored(Id opened, const std::string& name);

  [[nodiscard]] bool is_virtual() const { return layout == H5D_VIRTUAL; }
  /// Of a dataset that is not virtual: makes sure that the library can read it.
  void prepare_library() const;

  Id id;
  Id creation;
  Type type;
  H5D_layout_t layout;
  Shape shape;  ///< A scalar has one item.
  Shape chunk;  ///< Empty unless it has any.
  std::shared_ptr<const SeekableFile> file;
  std::string title;
};

/// Of a dataset that is not virtual. Where it can, it leaves the library only the finding of
/// chunks.
[[nodiscard]] ArrayPtr make_array(Stored stored);

/// The library reads it all, under its lock, in multiples of so many items: one, or as many as fit
/// 1 MiB and `most_items`. `sources` are the files of a virtual dataset, without their folders: one
/// that cannot be opened is an error.
[[nodiscard]] ArrayPtr make_library_array(Stored stored, std::size_t items,
                                          std::uint64_t most_items = kernels::kEndless,
                                          std::set<std::string> sources = {});

}  // namespace cudachunk::store::hdf5

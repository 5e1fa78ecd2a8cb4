// Where the samples of each kind of file lie, and what they are. The functions throw UserError.
#pragma once

#include <optional>
#include <vector>

#include "kernels/formats/npy/header.hpp"
#include "kernels/formats/seekable_file.hpp"
#include "kernels/formats/store/dataset.hpp"
#include "plugins/format/tensor_format.hpp"

namespace cudachunk {

struct Contents {
  /// A run of the file's bytes.
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };

  /// All from `offset` on, whatever it looks like.
  [[nodiscard]] static Contents raw(const std::string& path, std::uint64_t offset);
  /// A .npy file, known by its start or its suffix; else bytes of which nothing is known.
  [[nodiscard]] static Contents npy_or_unknown(const std::string& path);
  /// `path` is either file of a SigMF recording.
  [[nodiscard]] static Contents sigmf(const std::string& path);
  /// An array of HDF5, Zarr or TIFF, or those of many files. `dataset` may be empty.
  [[nodiscard]] static Contents of_store(const std::string& location, const std::string& dataset);
  /// The same, of a store that is already open.
  [[nodiscard]] static Contents of_dataset(const std::string& location, store::Dataset found);

  /// The bytes of all the samples.
  [[nodiscard]] std::uint64_t size() const;

  std::unique_ptr<SeekableFile> file;     ///< Null for a store.
  std::vector<Extent> extents;            ///< The samples, in order.
  bool is_unknown = false;                ///< There may be a header among them.
  std::optional<TensorFormat> format;     ///< Empty for untyped bytes.
  StoredType stored;                      ///< Its type, as the file has it.
  std::optional<npy::Header> fortran;     ///< Of an array whose samples must be put in order.
  std::optional<store::Dataset> dataset;  ///< Of a store, instead of the file and its extents.
};

}  // namespace cudachunk

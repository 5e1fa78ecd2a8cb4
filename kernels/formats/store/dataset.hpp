#pragma once

#include "kernels/formats/store/chunked_array.hpp"

namespace cudachunk::store {

using ArrayPtr = std::shared_ptr<const ChunkedArray>;

/// What a user sees as one array. Its items may come from several, one after another.
struct Dataset {
  /// Some whole items of an array.
  struct Part {
    std::uint64_t size;  ///< In bytes, as is the next.
    std::uint64_t first;
    /// Parts are opened when they are reached, as there may be more than a process can keep open.
    /// It throws UserError if the items cannot be had.
    std::function<ArrayPtr()> open;
  };

  /// All of an array.
  [[nodiscard]] static Dataset of(const ArrayPtr& array);

  [[nodiscard]] std::uint64_t item_bytes() const;
  /// Makes all from `item` on, and at least that one, an error with this text.
  void fail_from(std::uint64_t item, const std::string& text);
  /// From netCDF's attributes.
  void set_scaling(std::optional<double> factor, std::optional<double> offset);

  SampleType type;
  Shape shape;
  std::vector<Part> parts;
  std::vector<std::string> warnings;
  std::string scaling;  ///< Empty, or the expression that gives what the stored values stand for.
  std::vector<std::string> files;  ///< All that hold a part of it, but for Zarr's chunks.
};

/// An array of a file that may have many.
struct Listed {
  std::string name;
  Shape shape;
  std::string problem;  ///< Empty, or why it cannot be opened. Its shape is then not known.
};

/// The name of the one that is no scalar, or of the only one.
/// @throws InputError, whose text lists them and continues a sentence about the file.
[[nodiscard]] std::string only_array(std::vector<Listed> arrays);
/// Throws the same for a `dataset` that is none of them.
[[noreturn]] void refuse_dataset(const std::string& dataset, const std::string& cause,
                                 std::vector<Listed> arrays);

}  // namespace cudachunk::store

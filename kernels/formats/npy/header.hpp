// The header of NumPy's .npy files, versions 1 to 3.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/layout.hpp"

namespace cudachunk::npy {

inline constexpr std::size_t kMostAxes = 64;
/// Far more than the header of any plain array needs.
inline constexpr std::size_t kMostHeaderBytes = std::size_t{1} << 17;

struct Header {
  [[nodiscard]] std::size_t data_bytes() const { return count * encoding.sample_bytes(); }
  /// @throws UserError, as parse_header() does, unless a file of this length holds all the data.
  void check_length(std::uint64_t file_bytes) const;
  /// Empty, or the rest of a sentence that warns of what such a file has after the data.
  [[nodiscard]] std::string surplus(std::uint64_t file_bytes) const;
  /// Whether the samples lie in another order than row-major.
  [[nodiscard]] bool is_scattered() const;

  StoredType type;
  Encoding encoding;  ///< Of that type.
  bool is_boolean = false;
  bool fortran_order = false;
  Shape shape;
  std::size_t count = 1;   ///< Of samples.
  std::size_t offset = 0;  ///< Of the first.
};

/// `file` need hold no more than the header.
/// @throws UserError, whose text continues a sentence that starts with the file's name.
[[nodiscard]] Header parse_header(std::string_view file);

/// Whether a file that starts with these bytes claims to be one.
[[nodiscard]] bool has_magic(std::string_view start);

/// The header of a row-major array of `count` items. Its length does not depend on `count`, so it
/// can be written last. `encoding` must be one that NumPy has.
[[nodiscard]] std::string make_header(const Encoding& encoding, std::size_t count, Shape item);

}  // namespace cudachunk::npy

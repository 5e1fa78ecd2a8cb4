#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace cudachunk {

/// How audio and video formats place values in memory: a cell of up to eight bytes, read as one
/// integer, that repeats along a row. Bits outside every field are alpha or padding.
struct Packing {
  enum class Kind : std::uint8_t {
    kUnsigned,
    kSigned,  ///< One field, sign-extended to fill the cell when written.
    kFloat,   ///< The whole cell, of four or eight bytes.
  };

  struct Field {
    std::uint8_t shift = 0;
    std::uint8_t bits = 0;
    std::uint32_t zero = 0;  ///< The value that means silence, black or no colour.
  };

  static constexpr std::size_t kMostFields = 6;

  Kind kind = Kind::kUnsigned;
  bool big_endian = false;
  std::uint8_t cell_bytes = 0;
  std::uint8_t field_count = 0;
  std::array<Field, kMostFields> fields{};
};

}  // namespace cudachunk

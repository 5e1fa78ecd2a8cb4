#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/encoding.hpp"

namespace cudachunk {

/// The types of a tensor's samples, in the machine's byte order. Complex ones interleave I and Q.
enum class SampleType : std::uint8_t {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kCint16,
  kCint8,
  kCuint8,  ///< Centred on 127.5, as all unsigned I/Q is on half its largest value.
  kComplex128,
  kCint32,
  kCuint16,
  kCuint32,
};

struct SampleInfo {
  SampleType type;
  const char* name;  ///< As in caps.
  std::size_t bytes;
};

/// In the order of the enumeration.
inline constexpr std::array<SampleInfo, 20> kSampleTypes{{
    {SampleType::kInt8, "int8", 1},
    {SampleType::kInt16, "int16", 2},
    {SampleType::kInt32, "int32", 4},
    {SampleType::kInt64, "int64", 8},
    {SampleType::kUint8, "uint8", 1},
    {SampleType::kUint16, "uint16", 2},
    {SampleType::kUint32, "uint32", 4},
    {SampleType::kUint64, "uint64", 8},
    {SampleType::kFloat16, "float16", 2},
    {SampleType::kBfloat16, "bfloat16", 2},
    {SampleType::kFloat32, "float32", 4},
    {SampleType::kFloat64, "float64", 8},
    {SampleType::kComplex64, "complex64", 8},
    {SampleType::kCint16, "cint16", 4},
    {SampleType::kCint8, "cint8", 2},
    {SampleType::kCuint8, "cuint8", 2},
    {SampleType::kComplex128, "complex128", 16},
    {SampleType::kCint32, "cint32", 8},
    {SampleType::kCuint16, "cuint16", 4},
    {SampleType::kCuint32, "cuint32", 8},
}};

[[nodiscard]] constexpr const SampleInfo& info(SampleType type) {
  return kSampleTypes.at(static_cast<std::size_t>(type));
}

[[nodiscard]] Encoding encoding_of(SampleType type);

/// The type of I, and of Q. A real type is its own.
[[nodiscard]] SampleType part_of(SampleType type);

/// A type as a file stores it.
struct StoredType {
  bool operator==(const StoredType&) const = default;

  /// The width of the numbers whose bytes must be reversed; 1 if they are in the machine's order.
  [[nodiscard]] int swapped_bytes() const { return big_endian ? encoding_of(type).bytes : 1; }

  SampleType type = SampleType::kFloat32;
  bool big_endian = false;  ///< Never for single bytes.
};

/// Takes the names above and the usual other spellings, such as f32, S16BE, >i2, float and cs16.
[[nodiscard]] std::optional<StoredType> parse_stored_type(std::string_view text);
/// The same, but only for the machine's byte order.
[[nodiscard]] std::optional<SampleType> parse_sample_type(std::string_view text);
/// Takes what numpy.dtype() does, for numbers.
[[nodiscard]] std::optional<StoredType> parse_numpy_type(std::string_view text);

/// All the names, separated by commas.
[[nodiscard]] std::string sample_type_names();

}  // namespace cudachunk

#pragma once

#include <array>
#include <type_traits>

#include "kernels/sample_type.hpp"

namespace cudachunk::kernels {

/// Reads aligned numbers of an encoding that is not known when a kernel is compiled. It chooses
/// the type once for several, so that a GPU has all their loads in flight together.
class Reader {
 public:
  static constexpr std::size_t kBatch = 8;
  using Places = std::array<const std::uint8_t*, kBatch>;

  Reader() = default;
  explicit Reader(const Encoding& encoding) : encoding_{encoding} {
    Encoding part = encoding;
    part.parts = 1;
    for (const SampleType type :
         {SampleType::kFloat32, SampleType::kUint8, SampleType::kUint16, SampleType::kInt16}) {
      if (part == encoding_of(type)) type_ = type;
    }
  }

  [[nodiscard]] CUDACHUNK_SHARED const Encoding& encoding() const { return encoding_; }

  /// As decode(). An integer `T` gets every bit of an integer.
  template <class T>
  [[nodiscard]] CUDACHUNK_FOLDED std::array<T, kBatch> read(const Places& places) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (type_ == SampleType::kFloat32) return read_as<T, float>(places);
    }
    if (type_ == SampleType::kUint8) return read_as<T, std::uint8_t>(places);
    if (type_ == SampleType::kUint16) return read_as<T, std::uint16_t>(places);
    if (type_ == SampleType::kInt16) return read_as<T, std::int16_t>(places);
    std::array<T, kBatch> values{};
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < kBatch; ++k) values[k] = read_any<T>(places[k]);
    return values;
  }

  /// The same for the first `Parts` numbers at each place.
  template <class T, int Parts>
  [[nodiscard]] CUDACHUNK_FOLDED std::array<std::array<T, Parts>, kBatch> read_parts(
      Places places) const {
    std::array<std::array<T, Parts>, kBatch> samples{};
    CUDACHUNK_UNROLL
    for (int part = 0; part < Parts; ++part) {
      const std::array<T, kBatch> values = read<T>(places);
      CUDACHUNK_UNROLL
      for (std::size_t k = 0; k < kBatch; places[k++] += encoding_.bytes)
        samples[k][part] = values[k];
    }
    return samples;
  }

 private:
  template <class T, class Stored>
  [[nodiscard]] CUDACHUNK_FOLDED static std::array<T, kBatch> read_as(const Places& places) {
    std::array<Stored, kBatch> stored{};
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < kBatch; ++k)
      stored[k] = *reinterpret_cast<const Stored*>(places[k]);
    std::array<T, kBatch> values{};
    CUDACHUNK_UNROLL
    for (std::size_t k = 0; k < kBatch; ++k) values[k] = stored[k];
    return values;
  }

  template <class T>
  [[nodiscard]] __attribute__((noinline)) CUDACHUNK_SHARED T
  read_any(const std::uint8_t* place) const {
    if constexpr (std::is_floating_point_v<T>) {
      return decode<T>(encoding_, place);
    } else {
      if (encoding_.bytes < 8) return decode<std::int64_t>(encoding_, place);
      if (encoding_.kind == Encoding::Kind::kSigned) return load<std::int64_t>(place);
      return load<std::uint64_t>(place);
    }
  }

  Encoding encoding_;
  SampleType type_ = SampleType::kComplex128;  // Unless it is one of the usual.
};

}  // namespace cudachunk::kernels

// What scaling does to one value. Both back ends run this code.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/numeric.hpp"
#include "kernels/operations/scale/launch.hpp"
#include "kernels/packing.hpp"
#include "kernels/sample_type.hpp"

namespace cudachunk::kernels {

template <std::floating_point T>
struct ScaleFloat {
  using Value = T;
  CUDACHUNK_SHARED T operator()(T x) const { return x * factor; }
  T factor;
};

template <class Half>
struct ScaleHalf {
  using Value = std::uint16_t;
  CUDACHUNK_SHARED Value operator()(Value x) const { return Half::narrow(Half::widen(x) * factor); }
  float factor;
};

template <std::integral T>
struct ScaleInteger {
  using Value = T;
  CUDACHUNK_SHARED T operator()(T x) const { return round_to<T>(static_cast<double>(x) * factor); }
  double factor;
};

/// Unsigned I/Q.
template <std::unsigned_integral T>
struct ScaleCentred {
  using Value = T;
  CUDACHUNK_SHARED T operator()(T x) const {
    constexpr double kCentre = std::numeric_limits<T>::max() / 2.0;
    return round_to<T>((x - kCentre) * factor + kCentre);
  }
  double factor;
};

/// A 64-bit integer times a whole factor, which a double would round beyond 2^53.
template <std::integral T>
struct ScaleExactly {
  using Value = T;

  explicit ScaleExactly(double factor)
      : magnitude{round_to<std::uint64_t>(std::abs(factor))}, negative{factor < 0} {}

  CUDACHUNK_SHARED T operator()(T x) const {
    __extension__ using Wide = unsigned __int128;
    auto size = static_cast<std::uint64_t>(x);
    bool below_zero = negative;
    if constexpr (std::is_signed_v<T>) {
      if (x < 0) size = 0 - size;
      below_zero = negative != (x < 0);
    }
    const auto limit = below_zero ? 0 - static_cast<std::uint64_t>(std::numeric_limits<T>::min())
                                  : static_cast<std::uint64_t>(std::numeric_limits<T>::max());
    const Wide product = Wide{size} * magnitude;
    const auto bounded = product > limit ? limit : static_cast<std::uint64_t>(product);
    return static_cast<T>(below_zero ? 0 - bounded : bounded);
  }

  std::uint64_t magnitude;
  bool negative;
};

/// Calls `use` with the function that scales this type. I and Q are scaled as separate values.
template <class Use>
auto with_scale_function(SampleType type, double factor, Use use) {
  const bool whole = factor == std::trunc(factor);
  const auto single = static_cast<float>(factor);
  switch (type) {
    case SampleType::kInt8:
    case SampleType::kCint8:
      return use(ScaleInteger<std::int8_t>{factor});
    case SampleType::kInt16:
    case SampleType::kCint16:
      return use(ScaleInteger<std::int16_t>{factor});
    case SampleType::kInt32:
    case SampleType::kCint32:
      return use(ScaleInteger<std::int32_t>{factor});
    case SampleType::kInt64:
      return whole ? use(ScaleExactly<std::int64_t>{factor})
                   : use(ScaleInteger<std::int64_t>{factor});
    case SampleType::kUint8:
      return use(ScaleInteger<std::uint8_t>{factor});
    case SampleType::kUint16:
      return use(ScaleInteger<std::uint16_t>{factor});
    case SampleType::kUint32:
      return use(ScaleInteger<std::uint32_t>{factor});
    case SampleType::kUint64:
      return whole ? use(ScaleExactly<std::uint64_t>{factor})
                   : use(ScaleInteger<std::uint64_t>{factor});
    case SampleType::kCuint8:
      return use(ScaleCentred<std::uint8_t>{factor});
    case SampleType::kCuint16:
      return use(ScaleCentred<std::uint16_t>{factor});
    case SampleType::kCuint32:
      return use(ScaleCentred<std::uint32_t>{factor});
    case SampleType::kFloat16:
      return use(ScaleHalf<Float16>{single});
    case SampleType::kBfloat16:
      return use(ScaleHalf<Bfloat16>{single});
    case SampleType::kFloat64:
    case SampleType::kComplex128:
      return use(ScaleFloat<double>{factor});
    case SampleType::kFloat32:
    case SampleType::kComplex64:
      break;
  }
  return use(ScaleFloat<float>{single});
}

/// Scales value number `index` of `samples`.
template <class Function>
CUDACHUNK_SHARED void scale_value(const Samples& samples, std::size_t index, Function function) {
  using Value = typename Function::Value;
  const std::size_t at = index * sizeof(Value);
  store(samples.out + at, function(load<Value>(samples.in + at)));
}

CUDACHUNK_SHARED inline std::uint64_t scale_float_cell(std::uint64_t cell, int bytes,
                                                       double factor) {
  if (bytes == sizeof(double)) {
    const double scaled = load<double>(&cell) * factor;
    return load<std::uint64_t>(&scaled);
  }
  const auto word = static_cast<std::uint32_t>(cell);
  const float scaled = load<float>(&word) * static_cast<float>(factor);
  return load<std::uint32_t>(&scaled);
}

CUDACHUNK_SHARED inline std::uint64_t scale_field(std::uint64_t cell, Packing::Field field,
                                                  bool is_signed, double factor) {
  const std::int64_t mask = (std::int64_t{1} << field.bits) - 1;
  // Flipping the sign bit turns two's complement into an offset from the midpoint.
  const std::int64_t sign = is_signed ? mask / 2 + 1 : 0;
  const std::int64_t zero = sign + field.zero;
  const std::int64_t level = (static_cast<std::int64_t>(cell >> field.shift) & mask) ^ sign;
  const auto product = round_to<std::int64_t>(static_cast<double>(level - zero) * factor);
  const auto scaled =
      static_cast<std::uint64_t>(std::clamp(product, -zero, mask - zero) + field.zero);
  if (is_signed) return scaled << field.shift;
  return (cell & ~(static_cast<std::uint64_t>(mask) << field.shift)) | scaled << field.shift;
}

/// Scales one cell of `cells`.
CUDACHUNK_SHARED inline void scale_cell(const Cells& cells, std::size_t row, std::size_t column,
                                        double factor) {
  const Packing& packing = cells.packing;
  const int bytes = packing.cell_bytes;
  const auto shift_of = [&](int byte) {
    return 8 * (packing.big_endian ? bytes - 1 - byte : byte);
  };

  const std::byte* in = cells.in + row * cells.in_stride + column * bytes;
  std::uint64_t cell = 0;
  for (int i = 0; i < bytes; ++i) cell |= static_cast<std::uint64_t>(in[i]) << shift_of(i);

  if (packing.kind == Packing::Kind::kFloat) cell = scale_float_cell(cell, bytes, factor);
  for (std::size_t i = 0; i < packing.field_count; ++i) {
    cell = scale_field(cell, packing.fields[i], packing.kind == Packing::Kind::kSigned, factor);
  }

  std::byte* out = cells.out + row * cells.out_stride + column * bytes;
  for (int i = 0; i < bytes; ++i) out[i] = static_cast<std::byte>(cell >> shift_of(i));
}

}  // namespace cudachunk::kernels

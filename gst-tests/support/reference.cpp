#include "gst-tests/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cudachunk::test {
namespace {

// Holds every 64-bit integer exactly, so a product in range is exact too.
static_assert(std::numeric_limits<long double>::digits >= 64);

template <class T, class Function>
Bytes map_values(ByteView input, Function function) {
  std::vector<T> values = values_of<T>(input);
  for (T& value : values) value = function(value);
  return bytes_of(values);
}

template <class T>
Bytes scaled_integers(ByteView input, double factor) {
  const bool exact = sizeof(T) == 8 && std::floor(factor) == factor;
  return map_values<T>(input, [&](T value) {
    const long double product = exact ? static_cast<long double>(value) * factor
                                      : std::nearbyint(static_cast<double>(value) * factor);
    return static_cast<T>(std::clamp<long double>(product, std::numeric_limits<T>::min(),
                                                  std::numeric_limits<T>::max()));
  });
}

template <class T>
Bytes scaled_about(double centre, ByteView input, double factor) {
  return map_values<T>(input, [&](T value) {
    return static_cast<T>(
        std::clamp(std::nearbyint((value - centre) * factor + centre), 0.0, 2 * centre));
  });
}

// A 16-bit float, from its definition.
struct Small {
  [[nodiscard]] int infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }
  [[nodiscard]] int lowest_exponent() const { return 2 - (1 << (14 - fraction_bits)); }

  [[nodiscard]] float decode(std::uint16_t bits) const {
    const int magnitude = bits & 0x7fff;
    const int exponent = magnitude >> fraction_bits;
    const int fraction = magnitude - (std::max(exponent - 1, 0) << fraction_bits);
    float value = std::ldexp(static_cast<float>(fraction),
                             std::max(exponent - 1, 0) + lowest_exponent() - fraction_bits);
    if (magnitude >= infinity()) value = magnitude == infinity() ? INFINITY : NAN;
    return std::cmp_equal(bits, magnitude) ? value : -value;
  }

  [[nodiscard]] std::uint16_t encode(float value) const {
    if (std::isnan(value)) return 0x7fff;
    int magnitude = infinity();
    if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(value), lowest_exponent());
      const double steps =
          std::nearbyint(std::ldexp(std::abs(double{value}), fraction_bits - exponent));
      magnitude = std::min(
          magnitude, ((exponent - lowest_exponent()) << fraction_bits) + static_cast<int>(steps));
    }
    return static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
  }

  int fraction_bits;
};

constexpr Small kFloat16{10};
constexpr Small kBfloat16{7};

bool is_nan(ByteView bytes, std::size_t at, SampleType type) {
  const auto value = [&]<class T>(T) {
    return values_of<T>(bytes.subspan(at / sizeof(T) * sizeof(T), sizeof(T))).front();
  };
  switch (type) {
    case SampleType::kFloat16:
      return std::isnan(kFloat16.decode(value(std::uint16_t{})));
    case SampleType::kBfloat16:
      return std::isnan(kBfloat16.decode(value(std::uint16_t{})));
    case SampleType::kFloat32:
    case SampleType::kComplex64:
      return std::isnan(value(float{}));
    case SampleType::kFloat64:
    case SampleType::kComplex128:
      return std::isnan(value(double{}));
    default:
      return false;
  }
}

}  // namespace

Bytes scaled(ByteView input, SampleType type, double factor) {
  const auto single = static_cast<float>(factor);
  const auto small = [&](Small format) {
    return map_values<std::uint16_t>(
        input, [&](std::uint16_t bits) { return format.encode(format.decode(bits) * single); });
  };
  switch (type) {
    case SampleType::kInt8:
    case SampleType::kCint8:
      return scaled_integers<std::int8_t>(input, factor);
    case SampleType::kInt16:
    case SampleType::kCint16:
      return scaled_integers<std::int16_t>(input, factor);
    case SampleType::kInt32:
    case SampleType::kCint32:
      return scaled_integers<std::int32_t>(input, factor);
    case SampleType::kInt64:
      return scaled_integers<std::int64_t>(input, factor);
    case SampleType::kUint8:
      return scaled_integers<std::uint8_t>(input, factor);
    case SampleType::kUint16:
      return scaled_integers<std::uint16_t>(input, factor);
    case SampleType::kUint32:
      return scaled_integers<std::uint32_t>(input, factor);
    case SampleType::kUint64:
      return scaled_integers<std::uint64_t>(input, factor);
    case SampleType::kCuint8:
      return scaled_about<std::uint8_t>(127.5, input, factor);
    case SampleType::kCuint16:
      return scaled_about<std::uint16_t>(32767.5, input, factor);
    case SampleType::kCuint32:
      return scaled_about<std::uint32_t>(2147483647.5, input, factor);
    case SampleType::kFloat16:
      return small(kFloat16);
    case SampleType::kBfloat16:
      return small(kBfloat16);
    case SampleType::kFloat64:
    case SampleType::kComplex128:
      return map_values<double>(input, [&](double value) { return value * factor; });
    default:
      return map_values<float>(input, [&](float value) { return value * single; });
  }
}

long long scaled_level(long long level, long long zero, long long low, long long high,
                       double factor) {
  const double moved = std::nearbyint(static_cast<double>(level - zero) * factor);
  return static_cast<long long>(std::clamp(moved + static_cast<double>(zero),
                                           static_cast<double>(low), static_cast<double>(high)));
}

std::string difference(ByteView actual, ByteView expected, SampleType type) {
  if (actual.size() != expected.size()) {
    return std::to_string(actual.size()) + " bytes instead of " + std::to_string(expected.size());
  }
  if (std::equal(actual.data(), actual.data() + actual.size(), expected.data())) return {};
  for (std::size_t at = 0; at < actual.size(); ++at) {
    if (actual[at] == expected[at] || (is_nan(actual, at, type) && is_nan(expected, at, type)))
      continue;
    return "byte " + std::to_string(at) + " is " + std::to_string(actual[at]) + " instead of " +
           std::to_string(expected[at]);
  }
  return {};
}

}  // namespace cudachunk::test

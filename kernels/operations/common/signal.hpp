#pragma once

#include <array>
#include <type_traits>

#include "kernels/operations/common/pair.hpp"
#include "kernels/operations/items.hpp"

namespace cudachunk::kernels {

/// A window as floats, with zeros before and after it. The usual encodings have code of their own
/// without branches, so that a GPU has the loads of a loop in flight together.
class Signal {
 public:
  /// An item that no window has, and that so reads as 0.
  static constexpr std::int64_t kNowhere = std::int64_t{1} << 62;

  Signal() = default;
  explicit Signal(const Window& window);

  [[nodiscard]] CUDACHUNK_SHARED std::size_t channels() const { return window_.channels; }

  /// Calls `body(read)`, where `read(item)` is the channel's sample. `Sample` is Pair, or for real
  /// input perhaps float.
  template <class Sample, class Body>
  CUDACHUNK_FOLDED void visit(std::size_t channel, Body body) const {
    if (storage_ == Storage::kFloat32) return body(reader<Sample, float, 1>(channel));
    if (storage_ == Storage::kInt16) return body(reader<Sample, std::int16_t, 1>(channel));
    if constexpr (std::is_same_v<Sample, Pair>) {
      if (storage_ == Storage::kComplex64) return body(reader<Sample, float, 2>(channel));
      if (storage_ == Storage::kCint16) return body(reader<Sample, std::int16_t, 2>(channel));
      if (storage_ == Storage::kCint8) return body(reader<Sample, std::int8_t, 2>(channel));
      if (storage_ == Storage::kCuint8) return body(reader<Sample, std::uint8_t, 2>(channel));
    }
    body([this, channel](std::int64_t item) { return narrowed<Sample>(read_any(item, channel)); });
  }

 private:
  enum class Storage : std::uint8_t {
    kAny,
    kFloat32,
    kInt16,
    kComplex64,
    kCint16,
    kCint8,
    kCuint8
  };

  template <class Sample>
  CUDACHUNK_FOLDED static Sample narrowed(Pair value) {
    if constexpr (std::is_same_v<Sample, Pair>) {
      return value;
    } else {
      return value.real;
    }
  }

  template <class Sample, class Part, int Parts>
  struct Typed {
    struct alignas(Parts * sizeof(Part)) Stored {
      std::array<Part, Parts> parts;
    };

    CUDACHUNK_FOLDED Sample operator()(std::int64_t item) const {
      constexpr float kZero = std::is_unsigned_v<Part> ? 127.5F : 0;
      const bool is_inside = item >= first && item < end;
      const Stored stored = is_inside ? (item < 0 ? held_end : data)[item * stride] : Stored{};
      const float zero = is_inside ? kZero : 0;
      return narrowed<Sample>(
          {static_cast<float>(stored.parts[0]) - zero,
           Parts == 2 ? static_cast<float>(stored.parts[Parts - 1]) - zero : 0});
    }

    const Stored* data;
    const Stored* held_end;
    std::int64_t stride;
    std::int64_t first;
    std::int64_t end;
  };

  template <class Sample, class Part, int Parts>
  [[nodiscard]] CUDACHUNK_FOLDED Typed<Sample, Part, Parts> reader(std::size_t channel) const {
    using Stored = typename Typed<Sample, Part, Parts>::Stored;
    const auto held = static_cast<std::int64_t>(window_.held_count);
    const auto stride = static_cast<std::int64_t>(window_.channels);
    return {reinterpret_cast<const Stored*>(window_.data) + channel,
            reinterpret_cast<const Stored*>(window_.held) + held * stride + channel, stride, -held,
            static_cast<std::int64_t>(window_.count)};
  }

  [[nodiscard]] __attribute__((noinline)) CUDACHUNK_SHARED Pair
  read_any(std::int64_t item, std::size_t channel) const {
    return {window_.padded(item, channel, 0), window_.padded(item, channel, 1)};
  }

  Window window_;
  Storage storage_ = Storage::kAny;
};

}  // namespace cudachunk::kernels

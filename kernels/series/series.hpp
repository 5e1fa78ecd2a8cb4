// A stream as a series of items in time, each a row of channels, and the operations on one.
#pragma once

#include <complex>
#include <vector>

#include "kernels/encoding.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk::kernels {

using Numbers = std::vector<std::complex<double>>;

/// Consecutive items in device memory.
struct Series {
  /// `part` is 0, or 1 for the imaginary one, which real samples have as 0.
  template <class T>
  [[nodiscard]] CUDACHUNK_SHARED T value(std::size_t item, std::size_t channel, int part) const {
    if (part >= encoding.parts) return 0;
    return decode<T>(encoding,
                     data + item * item_stride + channel * channel_stride + part * encoding.bytes);
  }

  /// Whether a library can read it as it lies: as dense floats, at a multiple of `alignment`.
  [[nodiscard]] bool is_plain(std::size_t alignment) const {
    const std::size_t sample = encoding.sample_bytes();
    return encoding.kind == Encoding::Kind::kFloat && encoding.bytes == 4 && !encoding.big_endian &&
           item_stride == channels * sample && (channels == 1 || channel_stride == sample) &&
           reinterpret_cast<std::uintptr_t>(data) % alignment == 0;
  }

  const std::uint8_t* data = nullptr;
  Encoding encoding;
  std::size_t items = 0;
  std::size_t channels = 1;
  std::size_t item_stride = 0;  ///< In bytes, as is the next.
  std::size_t channel_stride = 0;
};

/// Output `m` is complete with input `m * step + span - 1`.
struct Cadence {
  /// The step and span of an operation that has its one output at the end.
  static constexpr std::uint64_t kNever = std::uint64_t{1} << 62;

  [[nodiscard]] std::uint64_t outputs_of(std::uint64_t items) const {
    return items < span ? 0 : (items - span) / step + 1;
  }

  std::uint64_t step = 1;
  std::uint64_t span = 1;
};

/// One stream must carry all of an operation's work, and have finished it when the operation goes.
class SeriesOperation : Immovable {
 public:
  virtual ~SeriesOperation() = default;

  /// Enqueues the work on `in`, which follows `earlier` items of its run; 0 starts afresh. It
  /// writes the `outputs` items that these complete to `out`, which is aligned as a block is.
  virtual void take(Stream& stream, const Series& in, std::uint64_t earlier, std::byte* out,
                    std::size_t outputs) = 0;

  /// For an operation that makes one more output of what is left of a run of `items`.
  virtual void finish(Stream& /*stream*/, std::uint64_t /*items*/, std::byte* /*out*/) {}
};

}  // namespace cudachunk::kernels

#pragma once

#include "kernels/formats/store/grid.hpp"

namespace cudachunk::store {

enum class Compression : std::uint8_t { kAuto, kNone, kZstd, kGzip };

/// The chunks of an array that is written. Each is one run of the stream, of at most 1 MiB.
struct Chunking {
  [[nodiscard]] static Chunking of(SampleType type, const Shape& item);

  /// Of the array.
  [[nodiscard]] Shape shape_of(std::uint64_t items) const;

  SampleType type;
  Shape item;
  Shape chunk;
};

/// Where packed chunks go. The functions throw UserError, whose text names the file.
class ChunkSink {
 public:
  ChunkSink(Chunking chunking, Codecs codecs)
      : chunking_{std::move(chunking)}, codecs_{std::move(codecs)} {}
  virtual ~ChunkSink() = default;

  [[nodiscard]] const Chunking& chunking() const noexcept { return chunking_; }
  [[nodiscard]] const Codecs& codecs() const noexcept { return codecs_; }

  /// From any threads, and in any order.
  virtual void put(const Shape& origin, ConstBytes packed) = 0;
  virtual void finish(std::uint64_t items) = 0;

 private:
  Chunking chunking_;
  Codecs codecs_;
};

}  // namespace cudachunk::store

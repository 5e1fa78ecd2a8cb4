#pragma once

#include <optional>

#include "kernels/formats/codecs/codec.hpp"
#include "kernels/layout.hpp"
#include "kernels/operations/interval.hpp"

namespace cudachunk::store {

using kernels::Interval;

inline constexpr std::size_t kMostAxes = 32;

/// The bytes of an array of this shape, of which a first axis of 0 still has items.
/// @throws InputError, whose text continues a sentence about the array, if it is beyond the limits.
std::uint64_t checked_bytes(const Shape& shape, std::size_t sample_bytes);

/// How an array is cut into chunks. They are numbered in row-major order, and all have the same
/// shape, so the last ones stick out. A row is all the chunks that hold the same items.
class Grid {
 public:
  /// A part of a chunk that lies in one piece both there and in the array.
  struct Run {
    std::uint64_t chunk;
    std::uint64_t offset;  ///< In the chunk.
    std::uint64_t size;
  };

  /// `order` lists the axes as a chunk stores them, outermost first; empty is row-major. Throws as
  /// checked_bytes() does.
  Grid(Shape shape, Shape chunk, std::size_t sample_bytes, Shape order = {});

  [[nodiscard]] const Shape& shape() const noexcept { return shape_; }
  [[nodiscard]] const Shape& chunk() const noexcept { return chunk_; }
  [[nodiscard]] const Shape& order() const noexcept { return order_; }
  [[nodiscard]] std::size_t sample_bytes() const noexcept { return strides_.back(); }
  /// Of the array, in bytes.
  [[nodiscard]] const Shape& strides() const noexcept { return strides_; }
  [[nodiscard]] std::size_t item_bytes() const noexcept { return strides_.front(); }
  [[nodiscard]] std::uint64_t chunk_bytes() const noexcept { return chunk_bytes_; }
  [[nodiscard]] std::uint64_t chunks_per_row() const noexcept { return chunks_per_row_; }

  /// The place of a chunk's first sample.
  [[nodiscard]] Shape origin_of(std::uint64_t number) const;
  [[nodiscard]] Interval chunks_of(Interval items) const;

  /// Whether what each chunk holds of the array is one Run.
  [[nodiscard]] bool has_runs() const noexcept { return slab_bytes_ != 0; }
  /// From this byte of such an array to the end of its chunk.
  [[nodiscard]] Run run_at(std::uint64_t byte) const;
  /// The byte of `items` at which a chunk starts, if all of it is one run among them.
  [[nodiscard]] std::optional<std::uint64_t> offset_among(Interval items,
                                                          std::uint64_t number) const;

  /// Copies what a chunk holds of `items` to its places in `to`, which has just those.
  void place(std::uint64_t number, ConstBytes chunk, Interval items, Bytes to) const;

 private:
  Shape shape_;
  Shape chunk_;
  Shape order_;
  Shape strides_;
  std::uint64_t chunk_bytes_;
  std::uint64_t chunks_per_row_ = 1;
  std::uint64_t slab_bytes_ = 0;  // Of the axis along which runs are cut, with all inside it.
};

}  // namespace cudachunk::store

#pragma once

#include "kernels/formats/store/chunked_array.hpp"

namespace cudachunk::store {

/// A chunk cannot be had. The text names it.
class BadChunk : public InputError {
 public:
  BadChunk(const std::string& text, std::uint64_t good) : InputError{text}, good_bytes{good} {}

  /// At the start of the batch: the items that need neither this chunk nor a later one.
  std::uint64_t good_bytes;
};

/// Items of an array that are read together, in parts that threads may do in any order.
class Batch {
 public:
  Batch(std::shared_ptr<const ChunkedArray> array, Interval items, std::size_t part_bytes);

  [[nodiscard]] const ChunkedArray& array() const noexcept { return *array_; }
  [[nodiscard]] Interval items() const noexcept { return items_; }
  [[nodiscard]] std::size_t size() const { return items_.size() * array_->grid().item_bytes(); }
  [[nodiscard]] std::size_t parts() const { return kernels::parts_of(all_.size(), step_); }

  /// Puts a part's samples at their places in `to`, which is for the whole batch. They are
  /// row-major, and in this machine's byte order.
  /// @throws BadChunk
  void read(std::size_t part, Bytes to) const;

  /// The numbers of a part's chunks; or if the array is plain, its bytes among the array's.
  [[nodiscard]] Interval share_of(std::size_t part) const;

 private:
  void read_run(const Grid::Run& run, Bytes to, std::uint64_t& good) const;
  void read_chunk(std::uint64_t number, Bytes to) const;

  std::shared_ptr<const ChunkedArray> array_;
  Interval items_;
  Interval all_;
  std::uint64_t step_;
};

}  // namespace cudachunk::store

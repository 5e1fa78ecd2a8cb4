#include "kernels/formats/store/batch.hpp"

#include <algorithm>

#include "kernels/operations/common/byte_order.hpp"

namespace cudachunk::store {

Batch::Batch(std::shared_ptr<const ChunkedArray> array, Interval items, std::size_t part_bytes)
    : array_{std::move(array)}, items_{items}, step_{part_bytes} {
  const Grid& grid = array_->grid();
  if (array_->is_plain()) {
    all_ = {items.first * grid.item_bytes(), items.end * grid.item_bytes()};
  } else {
    all_ = grid.chunks_of(items);
    step_ = std::max<std::uint64_t>(part_bytes / grid.chunk_bytes(), 1);
  }
}

Interval Batch::share_of(std::size_t part) const {
  const std::uint64_t first = all_.first + part * step_;
  return {first, std::min(first + step_, all_.end)};
}

void Batch::read(std::size_t part, Bytes to) const {
  const Grid& grid = array_->grid();
  const Interval share = share_of(part);
  std::uint64_t number = share.first;
  std::uint64_t good = 0;
  try {
    if (array_->is_plain()) {
      for (good = share.first - all_.first; all_.first + good < share.end;) {
        const Grid::Run run = grid.run_at(all_.first + good);
        number = run.chunk;
        read_run(run, to.subspan(good, std::min(run.size, share.end - all_.first - good)), good);
      }
      return;
    }
    for (; number < share.end; ++number) {
      const std::uint64_t item = number / grid.chunks_per_row() * grid.chunk().front();
      good = kernels::excess(item, items_.first) * grid.item_bytes();
      read_chunk(number, to);
    }
  } catch (const InputError& error) {
    throw BadChunk{array_->title_of(number) + ' ' + error.what(), good};
  } catch (const ReadError& error) {
    throw BadChunk{array_->title_of(number) + " cannot be had. " + error.what(), good};
  }
}

// It adds to `good` what it has read, even if it then fails.
void Batch::read_run(const Grid::Run& run, Bytes to, std::uint64_t& good) const {
  const auto chunk = array_->locate(run.chunk);
  Bytes present = to;
  if (chunk) {
    const std::uint64_t left = chunk->bytes_from(run.offset);
    present = to.first(std::min(to.size(), left - left % array_->grid().sample_bytes()));
    chunk->read(present, run.offset);
  } else {
    array_->fill(to);
  }
  kernels::swap_bytes(present, array_->description().type.swapped_bytes());
  good += present.size();
  if (chunk)
    chunk->read(to.subspan(present.size()), run.offset + present.size());  // Throws if any is left.
}

void Batch::read_chunk(std::uint64_t number, Bytes to) const {
  thread_local Scratch scratch;
  const Grid& grid = array_->grid();
  const auto offset = grid.offset_among(items_, number);
  const Bytes chunk =
      offset ? to.subspan(*offset, grid.chunk_bytes()) : scratch.room(grid.chunk_bytes());
  array_->unpack_chunk(number, chunk);
  kernels::swap_bytes(chunk, array_->description().type.swapped_bytes());
  if (!offset) grid.place(number, chunk, items_, to);
}

}  // namespace cudachunk::store

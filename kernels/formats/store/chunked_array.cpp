#include "kernels/formats/store/chunked_array.hpp"

#include <algorithm>

namespace cudachunk::store {
namespace {

class Contiguous final : public ChunkedArray {
 public:
  Contiguous(Description description, std::shared_ptr<const SeekableFile> file,
             std::uint64_t offset)
      : ChunkedArray{std::move(description)}, all_{std::move(file), offset, grid().chunk_bytes()} {}

 private:
  [[nodiscard]] std::optional<StoredChunk> find(const Shape& /*origin*/) const override {
    return all_;
  }

  StoredChunk all_;
};

}  // namespace

void check_chunk_size(const std::string& name, const Shape& chunk, std::size_t sample_bytes) {
  if (checked_bytes(chunk, sample_bytes) <= kMostChunkBytes) return;
  throw InputError{"must be read in a " + name + " of " + to_string(chunk) +
                   ", beyond the limit of 2 GiB."};
}

std::uint64_t StoredChunk::bytes_from(std::uint64_t first) const {
  return kernels::excess(kernels::excess(file->size(), offset), first);
}

void StoredChunk::read(Bytes to, std::uint64_t first) const {
  if (to.size() > bytes_from(first)) {
    throw InputError{"is cut short: \"" + file->path() + "\" ends after " +
                     std::to_string(file->size()) + " bytes."};
  }
  file->read(to, offset + first);
}

ChunkedArray::ChunkedArray(Description description) : description_{std::move(description)} {
  if (!is_plain()) check_chunk_size(description_.chunk_name, grid().chunk(), grid().sample_bytes());
}

bool ChunkedArray::is_plain() const noexcept {
  return description_.has_places && description_.codecs.empty() && grid().has_runs();
}

std::string ChunkedArray::title_of(std::uint64_t number) const {
  return std::string{"The "} + description_.chunk_name + " at " +
         to_string(grid().origin_of(number)) + " of " + description_.title;
}

std::optional<StoredChunk> ChunkedArray::locate(std::uint64_t number) const {
  auto chunk = find(grid().origin_of(number));
  const std::uint64_t bytes = grid().chunk_bytes();
  if (chunk && (chunk->codecs.empty() || chunk->size > most_packed_bytes(bytes)))
    check_unpacked(chunk->size, bytes);
  return chunk;
}

void ChunkedArray::unpack_chunk(std::uint64_t number, Bytes to) const {
  thread_local Scratch scratch;
  if (const auto chunk = locate(number)) {
    const Bytes packed = chunk->codecs.empty() ? to : scratch.room(chunk->size);
    chunk->read(packed);
    unpack(chunk->codecs, packed, to);
  } else {
    fill(to);
  }
}

void ChunkedArray::fill(Bytes to) const {
  const auto& sample = description_.fill;
  to.front() = std::byte{};
  std::ranges::copy(sample, to.begin());
  for (auto done = std::max<std::size_t>(sample.size(), 1); done < to.size(); done *= 2)
    std::copy_n(to.data(), std::min(done, to.size() - done), &to[done]);
}

std::shared_ptr<const ChunkedArray> make_contiguous(std::string title, StoredType type,
                                                    const Shape& shape,
                                                    std::shared_ptr<const SeekableFile> file,
                                                    std::uint64_t offset, Shape order) {
  Shape chunk = shape;
  chunk.front() = std::max<std::size_t>(chunk.front(), 1);
  Grid grid{shape, chunk, info(type.type).bytes, std::move(order)};
  return std::make_shared<Contiguous>(
      ChunkedArray::Description{
          .title = std::move(title), .type = type, .grid = std::move(grid), .chunk_name = "data"},
      std::move(file), offset);
}

}  // namespace cudachunk::store

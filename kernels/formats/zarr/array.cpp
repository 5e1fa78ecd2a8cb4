#include "kernels/formats/zarr/array.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "kernels/formats/codecs/numbers.hpp"

namespace cudachunk::store::zarr {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kEntryBytes = 16;
constexpr std::size_t kMostEntries = std::size_t{1}
                                     << 22;  // Of one shard, and of all that are kept.
constexpr std::size_t kMostOpenShards = 128;

Grid grid_of(const Metadata& metadata) {
  const std::size_t bytes = info(metadata.type.type).bytes;
  return metadata.shape.empty() ? Grid{{1}, {1}, bytes}
                                : Grid{metadata.shape, metadata.chunk, bytes, metadata.order};
}

// A file for each chunk.
class Array : public ChunkedArray {
 public:
  Array(std::string title, fs::path described_by, Metadata metadata)
      : ChunkedArray{{std::move(title), metadata.type, grid_of(metadata), metadata.codecs,
                      metadata.fill}},
        described_by_{std::move(described_by)},
        metadata_{std::move(metadata)} {}

 protected:
  // Of the chunk or shard of this shape that has the sample.
  [[nodiscard]] std::string key_of(const Shape& sample, const Shape& shape) const {
    std::string key = metadata_.has_prefix ? "c" : "";
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!key.empty()) key += metadata_.separator;
      key += std::to_string(sample[axis] / shape[axis]);
    }
    return key.empty() ? "0" : key;
  }

  // Null if it was never written. That is not so for a link that leads nowhere, or if the whole
  // array has gone.
  [[nodiscard]] std::shared_ptr<const SeekableFile> open(const std::string& key) const {
    const fs::path path = described_by_.parent_path() / key;
    try {
      return std::make_shared<const SeekableFile>(path);
    } catch (const ReadError& error) {
      std::error_code ignored;
      if (error.kind != ReadError::Kind::kNotFound || is_symlink(path, ignored) ||
          !exists(described_by_, ignored))
        throw;
      return nullptr;
    }
  }

 private:
  [[nodiscard]] std::optional<StoredChunk> find(const Shape& origin) const override {
    const auto file = open(key_of(origin, metadata_.chunk));
    if (!file) return std::nullopt;
    return StoredChunk{file, 0, file->size(), metadata_.codecs};
  }

  fs::path described_by_;
  Metadata metadata_;
};

class ShardedArray final : public Array {
 public:
  ShardedArray(std::string title, fs::path described_by, Metadata metadata, Sharding sharding)
      : Array{std::move(title), std::move(described_by), std::move(metadata)},
        sharding_{std::move(sharding)} {
    if (sharding_.shape.empty()) return;
    entries_ = checked_bytes(sharding_.shape, grid().sample_bytes()) / grid().chunk_bytes();
    if (entries_ == 0 || entries_ > kMostEntries) {
      throw InputError{"has " + std::to_string(entries_) + " chunks in a shard; the limit is " +
                       std::to_string(kMostEntries) + "."};
    }
  }

 private:
  struct Shard {
    std::string key;
    std::shared_ptr<const SeekableFile> file;  // Null if it is missing.
    std::vector<std::byte> index;
  };

  [[nodiscard]] std::optional<StoredChunk> find(const Shape& origin) const override {
    std::size_t entry = 0;
    for (const std::size_t axis : sharding_.order) {
      const std::size_t extent = grid().chunk()[axis];
      entry =
          entry * (sharding_.shape[axis] / extent) + origin[axis] % sharding_.shape[axis] / extent;
    }
    const std::string key = key_of(origin, sharding_.shape);
    const std::scoped_lock lock{mutex_};
    const Shard& shard = shard_of(key);
    if (!shard.file) return std::nullopt;
    ConstBytes rest = std::span{shard.index}.subspan(entry * kEntryBytes);
    const auto order = sharding_.index_is_big_endian ? std::endian::big : std::endian::little;
    const std::uint64_t offset = take_number(rest, 8, order);
    const std::uint64_t size = take_number(rest, 8, order);
    if (offset == UINT64_MAX && size == UINT64_MAX) return std::nullopt;
    return StoredChunk{shard.file, offset, size, description().codecs};
  }

  [[nodiscard]] const Shard& shard_of(const std::string& key) const {
    if (const auto kept = std::ranges::find(shards_, key, &Shard::key); kept != shards_.end())
      return *kept;
    Shard shard{key, open(key)};
    if (shard.file) {
      shard.index.resize(entries_ * kEntryBytes);
      std::vector<std::byte> packed(shard.index.size() + 4 * sharding_.index_codecs.size());
      about("lies in the shard " + key + ", whose index", [&] {
        StoredChunk{shard.file}.read(
            packed,
            sharding_.index_is_first ? 0 : kernels::excess(shard.file->size(), packed.size()));
        unpack(sharding_.index_codecs, packed, shard.index);
      });
    }
    if (shards_.size() == std::min(kMostOpenShards, kMostEntries / entries_)) shards_.pop_back();
    return shards_.emplace_front(std::move(shard));
  }

  Sharding sharding_;
  std::size_t entries_ = 1;
  mutable std::mutex mutex_;  // Guards the next.
  mutable std::deque<Shard> shards_;
};

}  // namespace

ArrayPtr make_array(std::string title, fs::path described_by, Metadata metadata) {
  if (auto sharding = metadata.sharding)
    return std::make_shared<ShardedArray>(std::move(title), std::move(described_by),
                                          std::move(metadata), std::move(*sharding));
  return std::make_shared<Array>(std::move(title), std::move(described_by), std::move(metadata));
}

}  // namespace cudachunk::store::zarr

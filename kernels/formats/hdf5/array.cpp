#include "kernels/formats/hdf5/array.hpp"

#include <algorithm>

#include "kernels/formats/hdf5/driver.hpp"
#include "kernels/formats/hdf5/filters.hpp"

namespace cudachunk::store::hdf5 {
namespace {

Type type_of(const Id& dataset) {
  auto type = Type::of(dataset);
  if (!type) throw InputError{"holds text, records or numbers of a type that no tensor has."};
  return std::move(*type);
}

std::vector<std::byte> fill_of(const Stored& stored) {
  H5D_fill_value_t state{};
  H5D_fill_time_t time{};
  checked(H5Pfill_value_defined(stored.creation.get(), &state));
  checked(H5Pget_fill_time(stored.creation.get(), &time));
  if (state != H5D_FILL_VALUE_USER_DEFINED || time == H5D_FILL_TIME_NEVER) return {};
  std::vector<std::byte> fill(info(stored.type.stored.type).bytes);
  checked(H5Pget_fill_value(stored.creation.get(), stored.type.id.get(), fill.data()));
  return fill;
}

ChunkedArray::Description describe(const Stored& stored, Shape chunk) {
  const StoredType type = stored.type.stored;
  return {stored.title, type, Grid{stored.shape, std::move(chunk), info(type.type).bytes}};
}

class Chunks final : public ChunkedArray {
 public:
  Chunks(Description description, Stored stored)
      : ChunkedArray{std::move(description)}, stored_{std::move(stored)} {
    checked(H5Pget_chunk_opts(stored_.creation.get(), &options_));
  }

 private:
  [[nodiscard]] std::optional<StoredChunk> find(const Shape& origin) const override {
    const Lock lock;
    const auto place = find_chunk(stored_.id, origin, grid().chunk_bytes());
    if (!place) return std::nullopt;
    StoredChunk chunk{stored_.file, place->offset, place->size};
    if ((options_ & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0 && sticks_out(origin)) return chunk;
    for (std::uint32_t skipped = place->skipped; const Codec& codec : description().codecs) {
      if ((skipped & 1) == 0) chunk.codecs.push_back(codec);
      skipped >>= 1;
    }
    return chunk;
  }

  [[nodiscard]] bool sticks_out(const Shape& origin) const {
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      if (origin[axis] + stored_.chunk[axis] > stored_.shape[axis]) return true;
    }
    return false;
  }

  Stored stored_;
  unsigned options_ = 0;
};

class LibraryArray final : public ChunkedArray {
 public:
  LibraryArray(Description description, Stored stored, std::set<std::string> sources)
      : ChunkedArray{std::move(description)},
        path_{stored.file->path()},
        name_{text_from(std::bind_front(H5Iget_name, stored.id.get()))},
        type_{std::move(stored.type.id)},
        sources_{std::move(sources)},
        id_{std::move(stored.id)} {}

  // The library keeps each source open, with megabytes of caches, until the dataset is closed.
  void unpack_chunk(std::uint64_t number, Bytes to) const override {
    fill(to);  // Where there is no fill value, the library writes nothing.
    const Lock lock;
    if (open_sources_ > kMostOpenSources) {
      id_ = {};
      id_ = Id{H5Dopen2(open_file(path_).get(), name_.c_str(), H5P_DEFAULT)};
      open_sources_ = 0;
    }
    const Openings openings = openings_during([&] { read(number, to); });
    open_sources_ += openings.size();
    for (const auto& [name, error] : openings) {
      if (!error.empty() && sources_.contains(name)) throw InputError{"lacks a source. " + error};
    }
  }

 private:
  void read(std::uint64_t number, Bytes to) const {
    const Dims start = dims_of(grid().origin_of(number));
    Dims count = dims_of(grid().chunk());
    count.front() = std::min<hsize_t>(count.front(), grid().shape().front() - start.front());
    const Id place{H5Dget_space(id_.get())};
    if (!extent_of(place).empty())
      checked(H5Sselect_hyperslab(place.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                                  nullptr));
    const Id memory{H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr)};
    checked(H5Dread(id_.get(), type_.get(), memory.get(), place.get(), H5P_DEFAULT, to.data()));
  }

  std::string path_;
  std::string name_;
  Id type_;
  std::set<std::string> sources_;
  mutable Id id_;  // The Lock guards these two.
  mutable std::size_t open_sources_ = 0;
};

}  // namespace

Stored::Stored(Id opened, const std::string& name)
    : id{std::move(opened)},
      creation{H5Dget_create_plist(id.get())},
      type{type_of(id)},
      layout{checked(H5Pget_layout(creation.get()))},
      shape{shape_of(id)},
      file{file_of(id)},
      title{"the dataset " + name + " in \"" + file->path() + '"'} {
  if (shape.empty()) shape = {1};
  checked_bytes(shape, info(type.stored.type).bytes);
  if (layout != H5D_CHUNKED) return;
  Dims dims(H5S_MAX_RANK);
  dims.resize(checked(H5Pget_chunk(creation.get(), H5S_MAX_RANK, dims.data())));
  chunk = {dims.begin(), dims.end()};
  if (!describe(*this, chunk).grid.has_runs() || H5Pget_nfilters(creation.get()) != 0)
    check_chunk_size("chunk", chunk, info(type.stored.type).bytes);
}

void Stored::prepare_library() const {
  supply_filters(creation, product_of(chunk) * H5Tget_size(Id{H5Dget_type(id.get())}.get()));
}

ArrayPtr make_array(Stored stored) {
  const auto codecs = stored.type.is_converted ? std::nullopt : codecs_of(stored.creation);
  if (codecs && stored.layout == H5D_CHUNKED) {
    ChunkedArray::Description description = describe(stored, stored.chunk);
    description.codecs = *codecs;
    description.fill = fill_of(stored);
    return std::make_shared<Chunks>(std::move(description), std::move(stored));
  }
  // Without storage, the offset is not always undefined, as the library adds the user block to it.
  if (codecs && stored.layout == H5D_CONTIGUOUS &&
      H5Pget_external_count(stored.creation.get()) == 0 &&
      H5Dget_storage_size(stored.id.get()) != 0)
    return make_contiguous(stored.title, stored.type.stored, stored.shape, stored.file,
                           H5Dget_offset(stored.id.get()));
  stored.prepare_library();
  const std::size_t items = stored.chunk.empty() ? 1 : stored.chunk.front();
  return make_library_array(std::move(stored), items);
}

ArrayPtr make_library_array(Stored stored, std::size_t items, std::uint64_t most_items,
                            std::set<std::string> sources) {
  constexpr std::size_t kUsualBytes = std::size_t{1} << 20;
  Shape chunk = stored.shape;
  chunk.front() = 1;
  const std::size_t item_bytes = product_of(chunk) * info(stored.type.stored.type).bytes;
  items = std::min({items, stored.shape.front(), kMostChunkBytes / item_bytes});
  items = std::max<std::size_t>(items, 1);
  chunk.front() =
      std::max<std::uint64_t>(std::min(kUsualBytes / item_bytes, most_items) / items, 1) * items;
  ChunkedArray::Description description = describe(stored, chunk);
  description.has_places = false;
  description.chunk_name = "part";
  return std::make_shared<LibraryArray>(std::move(description), std::move(stored),
                                        std::move(sources));
}

}  // namespace cudachunk::store::hdf5

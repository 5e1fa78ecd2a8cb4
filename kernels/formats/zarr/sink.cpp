#include <fcntl.h>
#include <sys/stat.h>

#include "kernels/formats/zarr/metadata.hpp"
#include "kernels/formats/zarr/zarr.hpp"

namespace cudachunk::store {
namespace {

namespace fs = std::filesystem;

// A checksum after zstd, unlike its own, can be verified before a GPU gets the chunk.
Codecs codecs_for(Compression compression) {
  using Kind = Codec::Kind;
  if (compression == Compression::kNone) return {};
  return compression == Compression::kGzip ? Codecs{{Kind::kGzip}}
                                           : Codecs{{Kind::kZstd}, {Kind::kCrc32c}};
}

class Sink final : public ChunkSink {
 public:
  Sink(fs::path folder, std::string location, const Chunking& chunking, Compression compression)
      : ChunkSink{chunking, codecs_for(compression)},
        folder_{std::move(folder)},
        location_{std::move(location)} {}

  void put(const Shape& origin, ConstBytes packed) override {
    const Shape& chunk = chunking().chunk;
    fs::path path = zarr_row(folder_, origin.front() / chunk.front());
    for (std::size_t axis = 1; axis < chunk.size(); ++axis)
      path /= std::to_string(origin[axis] / chunk[axis]);
    std::error_code error;
    create_directories(path.parent_path(), error);
    if (error) throw WriteError{location_, error.value()};
    save(path, packed);
  }

  void finish(std::uint64_t items) override {
    const std::string text = zarr::make_metadata(chunking(), codecs(), items);
    save(folder_ / "zarr.json", std::as_bytes(std::span{text}));
  }

 private:
  // A network file system reports a full disk when the file is closed.
  void save(const fs::path& path, ConstBytes bytes) const {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) throw WriteError{location_, errno};
    const int cause = write_at(file, bytes, 0);
    if (close(file) != 0 || cause != 0) throw WriteError{location_, cause != 0 ? cause : errno};
  }

  fs::path folder_;
  std::string location_;
};

}  // namespace

std::unique_ptr<ChunkSink> make_zarr_sink(fs::path folder, std::string location,
                                          const Chunking& chunking, Compression compression) {
  return std::make_unique<Sink>(std::move(folder), std::move(location), chunking, compression);
}

fs::path zarr_row(const fs::path& folder, std::uint64_t row) {
  return folder / "c" / std::to_string(row);
}

}  // namespace cudachunk::store

// What HDF5, Zarr and TIFF have in common.
#pragma once

#include <functional>

#include "kernels/formats/seekable_file.hpp"
#include "kernels/formats/store/grid.hpp"

namespace cudachunk::store {

/// Unless a chunk can be read in parts, it must fit the counts of LZ4 and Blosc.
inline constexpr std::size_t kMostChunkBytes = (std::size_t{1} << 31) - 1;

/// @throws InputError, whose text continues a sentence about the array, if a chunk is larger.
void check_chunk_size(const std::string& name, const Shape& chunk, std::size_t sample_bytes);

/// Where the bytes of a chunk lie.
struct StoredChunk {
  /// How many the file has, from the chunk's byte `first` on.
  [[nodiscard]] std::uint64_t bytes_from(std::uint64_t first) const;
  /// Reads from there. Throws an InputError that continues a sentence if the file is too short.
  void read(Bytes to, std::uint64_t first = 0) const;

  std::shared_ptr<const SeekableFile> file;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  Codecs codecs;  ///< The array's, but for any that this chunk skipped.
};

/// An array whose chunks can be had one by one. Thread-safe. The functions throw UserError, whose
/// text continues a sentence that starts with the chunk.
class ChunkedArray {
 public:
  struct Description {
    std::string title;  ///< As: the file "scan.tif".
    StoredType type;
    Grid grid;
    Codecs codecs;
    std::vector<std::byte> fill;  ///< The sample of a missing chunk, as it is stored; empty for 0.
    bool has_places = true;       ///< If not, only unpack_chunk() works, through a library.
    const char* chunk_name = "chunk";
  };

  /// @throws InputError, whose text continues a sentence about the array, if it is beyond the
  /// limits.
  explicit ChunkedArray(Description description);
  virtual ~ChunkedArray() = default;

  [[nodiscard]] const Description& description() const noexcept { return description_; }
  [[nodiscard]] const Grid& grid() const noexcept { return description_.grid; }
  /// Whether any part of it can be read straight to its place.
  [[nodiscard]] bool is_plain() const noexcept;
  /// As: The chunk at (64, 0, 0) of the file "scan.h5".
  [[nodiscard]] std::string title_of(std::uint64_t number) const;

  /// Empty if the chunk is missing. Its size has been checked against the limits.
  [[nodiscard]] std::optional<StoredChunk> locate(std::uint64_t number) const;
  /// Gives all of a chunk, in the stored byte order.
  virtual void unpack_chunk(std::uint64_t number, Bytes to) const;
  void fill(Bytes to) const;

 private:
  [[nodiscard]] virtual std::optional<StoredChunk> find(const Shape& /*origin*/) const {
    return {};
  }

  Description description_;
};

/// An array that lies in a file from `offset` on, as one chunk without codecs.
[[nodiscard]] std::shared_ptr<const ChunkedArray> make_contiguous(
    std::string title, StoredType type, const Shape& shape,
    std::shared_ptr<const SeekableFile> file, std::uint64_t offset, Shape order = {});

/// Starts the text of any InputError from `body` with `title`.
template <std::invocable Body>
auto about(std::string title, const Body& body) {
  try {
    return body();
  } catch (const InputError& error) {
    if (title.starts_with("the ")) title.front() = 'T';
    throw InputError{title + ' ' + error.what()};
  }
}

}  // namespace cudachunk::store

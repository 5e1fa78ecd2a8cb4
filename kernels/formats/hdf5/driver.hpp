// Our file driver, through which the HDF5 library reaches every file that it opens for us.
//
// It learns where a chunk lies from the read that H5Dread_chunk asks of it, which it leaves undone.
// The library's own functions for that walk all earlier chunks, and differ between versions on
// whether they count a user block. The driver also lets a file open that is cut short, so that the
// items before the cut can be had.
//
// All of these need the Lock.
#pragma once

#include <map>

#include "kernels/formats/hdf5/library.hpp"
#include "kernels/formats/store/chunked_array.hpp"

namespace cudachunk::store::hdf5 {

[[nodiscard]] Id open_file(const std::string& path);

/// The file that holds an object, which after an external link is another than was opened.
[[nodiscard]] std::shared_ptr<const SeekableFile> file_of(const Id& object);

/// For each file that the library has looked for, by its name without a folder: empty if it was
/// found anywhere, and else the first error.
using Openings = std::map<std::string, std::string>;

[[nodiscard]] Openings openings_during(const std::function<void()>& calls);

struct ChunkPlace {
  std::uint64_t offset;
  std::uint64_t size;
  std::uint32_t skipped;  ///< A bit for each filter.
};

/// Empty if the chunk was never written.
[[nodiscard]] std::optional<ChunkPlace> find_chunk(const Id& dataset, const Shape& origin,
                                                   std::size_t chunk_bytes);

/// Where a new file goes. The library cannot close a file after a write has failed, and then
/// crashes at exit. So it is told of no failure, and its caller must look here.
struct Destination {
  int descriptor;
  int failure = 0;  ///< The first errno.
};

/// `destination` must outlive the file.
[[nodiscard]] Id create_file(Destination& destination);

}  // namespace cudachunk::store::hdf5

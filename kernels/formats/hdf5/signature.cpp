// What needs no HDF5 library.

#include <array>

#include "config.hpp"
#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/formats/hdf5/hdf5.hpp"

namespace cudachunk::store {

bool is_hdf5(const SeekableFile& file) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  constexpr std::uint64_t kMostUserBlock = 1 << 24;  // Each look may cost a disk a seek.
  std::array<char, kSignature.size()> found{};
  for (std::uint64_t at = 0; at <= kMostUserBlock && at + found.size() <= file.size();
       at = at == 0 ? 512 : 2 * at) {
    file.read(std::as_writable_bytes(std::span{found}), at);
    if (kSignature == std::string_view{found.data(), found.size()}) return true;
  }
  return false;
}

#if !CUDACHUNK_HAVE_HDF5
Dataset open_hdf5(const std::string& path, const std::string&) {
  return about("the file \"" + path + '"', []() -> Dataset { refuse_without("the HDF5 library"); });
}

std::unique_ptr<ChunkSink> make_hdf5_sink(int, const std::string& path, const std::string&,
                                          const Chunking&, Compression) {
  return about("the file \"" + path + '"',
               []() -> std::unique_ptr<ChunkSink> { refuse_without("the HDF5 library"); });
}
#endif

}  // namespace cudachunk::store

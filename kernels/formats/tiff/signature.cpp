// What needs no libtiff.

#include "config.hpp"
#include "kernels/formats/codecs/compressors.hpp"
#include "kernels/formats/tiff/tiff.hpp"

namespace cudachunk::store {

using namespace std::string_view_literals;

// The signature points to a directory, whose first entry has a type from 1 to 13.
bool starts_tiff(std::string_view head, std::uint64_t size) {
  const bool big_endian = head.starts_with("MM\0*"sv);
  if (head.size() < 8 || (!big_endian && !head.starts_with("II*\0"sv))) return false;
  const auto number_at = [&](std::size_t at, int bytes) {
    return kernels::read_word<std::uint32_t>({.bytes = bytes, .big_endian = big_endian},
                                             reinterpret_cast<const std::uint8_t*>(&head[at]));
  };
  const std::size_t directory = number_at(4, 4);
  if (directory < 8 || directory + 14 > size) return false;
  if (directory + 6 > head.size()) return head.size() > 512;  // Until then, more may tell.
  return number_at(directory, 2) != 0 && number_at(directory + 4, 2) - 1 < 13;
}

// The suffix vouches for a file that is cut short before its first directory.
bool is_tiff(const SeekableFile& file) {
  const std::string head = file.head(4096);
  if (head.starts_with("II+\0\x08\0\0\0"sv) || head.starts_with("MM\0+\0\x08\0\0"sv)) return true;
  const std::string suffix = file.path().substr(file.path().rfind('.') + 1);
  const bool is_named =
      strcasecmp(suffix.c_str(), "tif") == 0 || strcasecmp(suffix.c_str(), "tiff") == 0;
  return starts_tiff(head, file.size()) ||
         (is_named && (head.starts_with("II*\0"sv) || head.starts_with("MM\0*"sv)));
}

#if !CUDACHUNK_HAVE_TIFF
Dataset open_tiff(const std::string&, const std::shared_ptr<const SeekableFile>&) {
  refuse_without("libtiff 4.5 or later");
}
#endif

}  // namespace cudachunk::store

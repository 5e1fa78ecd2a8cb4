#include "kernels/formats/tiff/page_reader.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/formats/store/chunked_array.hpp"

namespace cudachunk::store::tiff {
namespace {

using kernels::parts_of;

[[gnu::format(printf, 4, 0)]] int note_error(TIFF*, void* first, const char*, const char* format,
                                             va_list arguments) noexcept {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (auto& error = *static_cast<std::string*>(first); error.empty()) error = text.data();
  return 1;
}

// Most are about tags that libtiff does not know. But libjpeg only warns of damaged data.
[[gnu::format(printf, 4, 0)]] int note_warning(TIFF* file, void* first, const char* module,
                                               const char* format, va_list arguments) noexcept {
  const bool is_damage = module != nullptr && std::string_view{module} == "JPEGLib";
  return is_damage ? note_error(file, first, module, format, arguments) : 1;
}

// Unsigned integers of other widths become those of the next that we have.
std::optional<SampleType> type_of(int format, int bits) {
  if ((format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) && bits > 0 && bits < 16)
    return bits <= 8 ? SampleType::kUint8 : SampleType::kUint16;
  constexpr std::array kNames{"", "uint", "int", "float", "uint", "cint", "complex"};
  if (std::cmp_greater_equal(format, kNames.size())) return std::nullopt;
  const std::string name =
      kNames.at(format) + std::to_string(format == SAMPLEFORMAT_COMPLEXINT ? bits / 2 : bits);
  const auto* found = std::ranges::find(kSampleTypes, name, &SampleInfo::name);
  return found != kSampleTypes.end() && std::cmp_equal(8 * found->bytes, bits)
             ? std::optional{found->type}
             : std::nullopt;
}

// Samples that fill no whole bytes follow each other from the highest bit on.
void copy_row(const std::byte* from, std::size_t bits, std::size_t sample_bytes, Bytes to) {
  if (bits == 8 * sample_bytes) {
    std::memcpy(to.data(), from, to.size());
    return;
  }
  std::uint32_t held = 0;
  std::size_t held_bits = 0;
  for (std::size_t at = 0; at < to.size(); at += sample_bytes) {
    for (; held_bits < bits; held_bits += 8) held = held << 8 | std::to_integer<unsigned>(*from++);
    const std::uint32_t sample = held >> (held_bits -= bits) & ((1U << bits) - 1);
    std::memcpy(&to[at], &sample, sample_bytes);
  }
}

}  // namespace

Shape PageFormat::shape() const {
  if (samples == 1) return {height, width};
  return has_planes ? Shape{samples, height, width} : Shape{height, width, samples};
}

// The mode keeps it from mapping the file, which could shrink, and from cutting up strips.
PageReader::PageReader(const std::string& path) {
  const Owned<TIFFOpenOptions, TIFFOpenOptionsFree> options{TIFFOpenOptionsAlloc()};
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_warning, &error_);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMostChunkBytes);
  file_.reset(TIFFOpenExt(path.c_str(), "rmc", options.get()));
  if (!file_) refuse();
}

template <class Value>
Value PageReader::field(std::uint32_t tag) const {
  Value value{};
  TIFFGetFieldDefaulted(file_.get(), tag, &value);
  return value;
}

bool PageReader::next() {
  if (TIFFLastDirectory(file_.get()) != 0) return false;
  error_.clear();
  if (TIFFReadDirectory(file_.get()) == 0) refuse();
  return true;
}

void PageReader::go_to(std::uint64_t address) {
  error_.clear();
  if (TIFFSetSubDirectory(file_.get(), address) == 0) refuse();
}

bool PageReader::is_extra() const {
  return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

bool PageReader::has_subdirectories() const {
  std::uint16_t count = 0;
  std::uint64_t* addresses = nullptr;
  return TIFFGetField(file_.get(), TIFFTAG_SUBIFD, &count, &addresses) != 0 && count != 0;
}

std::string PageReader::description() const {
  const char* text = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  return text != nullptr ? text : "";
}

PageFormat PageReader::format() const {
  const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto type = type_of(field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), bits);
  if (!type)
    throw InputError{"has samples of " + std::to_string(bits) +
                     " bits, of a type that no tensor has."};
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw InputError{"has a volume in one page. Save it with a page for each slice."};
  const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    throw InputError{"has the compression " + std::to_string(compression) +
                     ", which this libtiff lacks."};
  if (field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
      compression != COMPRESSION_JPEG) {
    std::uint16_t across = 1;
    std::uint16_t down = 1;
    TIFFGetFieldDefaulted(file_.get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
    if (across * down != 1) throw InputError{"has subsampled colour, which is no array."};
  }
  const std::size_t samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const PageFormat format{
      *type, field<std::uint32_t>(TIFFTAG_IMAGELENGTH), field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
      samples, samples > 1 && field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE};
  checked_bytes({1, format.height, format.width, samples}, info(*type).bytes);
  return format;
}

std::optional<std::uint64_t> PageReader::plain_offset() const {
  TIFF* file = file_.get();
  const PageFormat page = format();
  if (field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || TIFFIsTiled(file) != 0 ||
      field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) != 8 * info(page.type).bytes ||
      field<std::uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
    return std::nullopt;
  const std::uint64_t first = TIFFGetStrileOffset(file, 0);
  std::uint64_t end = first;
  for (std::uint32_t strip = 0; strip < TIFFNumberOfStrips(file); ++strip) {
    if (TIFFGetStrileOffset(file, strip) != end || end == 0) return std::nullopt;
    end += TIFFGetStrileByteCount(file, strip);
  }
  return end - first == product_of(page.shape()) * info(page.type).bytes ? std::optional{first}
                                                                         : std::nullopt;
}

// A strip is a tile as wide as the page, of which only the rows on the page are stored.
void PageReader::read(Bytes to) {
  TIFF* file = file_.get();
  const PageFormat page = format();
  const std::size_t sample_bytes = info(page.type).bytes;
  if (product_of(page.shape()) * sample_bytes != to.size())
    throw InputError{"has changed since the start."};
  if (field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
      field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG)
    TIFFSetField(file, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  const bool is_tiled = TIFFIsTiled(file) != 0;
  const std::size_t width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const std::size_t height =
      field<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const std::size_t bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const std::size_t planes = page.has_planes ? page.samples : 1;
  const std::size_t pixel_bytes = page.samples / planes * sample_bytes;
  if (height == 0) throw InputError{"has strips or tiles without rows."};
  check_chunk_size("tile", {is_tiled ? height : 1, width}, pixel_bytes);
  const std::size_t row_bytes = parts_of(width * page.samples / planes * bits, 8);
  std::uint32_t number = 0;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (std::size_t top = 0; top < page.height; top += height) {
      const std::size_t rows = std::min(height, page.height - top);
      for (std::size_t left = 0; left < page.width; left += width) {
        const ConstBytes piece = read_piece(number++, (is_tiled ? height : rows) * row_bytes);
        for (std::size_t row = 0; row < rows; ++row) {
          const std::size_t pixel = (plane * page.height + top + row) * page.width + left;
          copy_row(
              &piece[row * row_bytes], bits, sample_bytes,
              to.subspan(pixel * pixel_bytes, std::min(width, page.width - left) * pixel_bytes));
        }
      }
    }
  }
}

// Sparse files leave out tiles of zeros.
ConstBytes PageReader::read_piece(std::uint32_t number, std::size_t size) {
  TIFF* file = file_.get();
  const Bytes to = piece_.room(size);
  error_.clear();
  if (TIFFGetStrileByteCount(file, number) == 0 && TIFFGetStrileOffset(file, number) == 0 &&
      error_.empty()) {
    std::ranges::fill(to, std::byte{});
    return to;
  }
  const auto decode = TIFFIsTiled(file) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  if (decode(file, number, to.data(), std::ssize(to)) != std::ssize(to) || !error_.empty())
    refuse();
  return to;
}

void PageReader::refuse() const {
  throw InputError{"is damaged or cut short" +
                   (error_.empty() ? "." : " (libtiff: " + error_ + ").")};
}

}  // namespace cudachunk::store::tiff

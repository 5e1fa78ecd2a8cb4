#include "plugins/format/packings.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "plugins/format/caps.hpp"

namespace cudachunk {
namespace {

// Formats that keep all components in one plane. GstVideoFormatInfo has wrong or no offsets for
// many of them, so they are spelt out, and one that is not listed is refused.
struct Interleaving {
  std::string_view formats;
  // The cell's slots from its least significant end: R for red, green or blue, Y for luma,
  // C for chroma, and - for alpha or padding. Values sit at the top of their slots.
  std::string_view slots;
  int slot_bits;
  int cell_bytes;
  bool big_endian = false;
};

constexpr auto kInterleavings = std::to_array<Interleaving>({
    {"RGB BGR", "RRR", 8, 3},
    {"RGBA BGRA RBGA RGBx BGRx", "RRR-", 8, 4},
    {"ARGB ABGR xRGB xBGR", "-RRR", 8, 4},
    {"RGB10A2_LE BGR10A2_LE RGB10x2_LE BGR10x2_LE", "RRR", 10, 4},
    {"r210", "RRR", 10, 4, true},
    {"RGBA64_LE BGRA64_LE", "RRR-", 16, 8},
    {"RGBA64_BE BGRA64_BE", "-RRR", 16, 8, true},
    {"ARGB64 ARGB64_LE ABGR64_LE", "-RRR", 16, 8},
    {"ARGB64_BE ABGR64_BE", "RRR-", 16, 8, true},
    {"v308", "YCC", 8, 3},
    {"IYU2", "CYC", 8, 3},
    {"IYU1", "CYYCYY", 8, 6},
    {"AYUV", "-YCC", 8, 4},
    {"VUYA", "CCY-", 8, 4},
    {"YUY2 YVYU", "YCYC", 8, 4},
    {"UYVY VYUY", "CYCY", 8, 4},
    {"Y410", "CYC", 10, 4},
    {"UYVP", "YCYC", 10, 5, true},
    {"v210", "CYCYCY", 10, 8},
    {"AYUV64", "-YCC", 16, 8},
    {"v216", "CYCY", 16, 8},
    {"Y210 Y212_LE Y216_LE", "YCYC", 16, 8},
    {"Y212_BE Y216_BE", "CYCY", 16, 8, true},
    {"Y412_LE Y416_LE", "CYC-", 16, 8},
    {"Y412_BE Y416_BE", "-CYC", 16, 8, true},
});

const Interleaving* interleaving_of(const GstVideoFormatInfo& format) {
  const auto* found = std::ranges::find_if(
      kInterleavings, [&](const Interleaving& row) { return is_among(format, row.formats); });
  return found != kInterleavings.end() ? found : nullptr;
}

void add_field(Packing& packing, const GstVideoInfo& video, char slot, guint shift) {
  const guint bits = video.finfo->depth[0];
  std::uint32_t zero = 0;
  if (slot == 'C') zero = 1U << (bits - 1);
  if (slot == 'Y' && video.colorimetry.range != GST_VIDEO_COLOR_RANGE_0_255)
    zero = 16U << (bits - 8);
  packing.fields.at(packing.field_count++) = {static_cast<std::uint8_t>(shift),
                                              static_cast<std::uint8_t>(bits), zero};
}

void add_interleaved(Layout& plane, const GstVideoInfo& video, const Interleaving& layout) {
  Packing& packing = plane.packing = {.big_endian = layout.big_endian,
                                      .cell_bytes = static_cast<std::uint8_t>(layout.cell_bytes)};
  // Slots do not straddle the 32-bit words of an eight-byte cell.
  const int word_bits = layout.cell_bytes == 8 ? 32 : 64;
  const int per_word = word_bits / layout.slot_bits;
  for (int index = 0; const char slot : layout.slots) {
    const int top = index / per_word * word_bits + (index % per_word + 1) * layout.slot_bits;
    if (slot != '-') add_field(packing, video, slot, top - video.finfo->depth[0]);
    ++index;
  }
  const std::size_t pixels = std::max<std::size_t>(1, std::ranges::count(layout.slots, 'Y'));
  const std::size_t width = GST_ROUND_UP_N(video.width, 1 << video.finfo->w_sub[1]);
  plane.cells = (width + pixels - 1) / pixels;
}

// Planar and semi-planar: every value of a plane is of one kind, and has a word to itself.
void add_planar(Layout& plane, const GstVideoInfo& video, guint index) {
  const GstVideoFormatInfo& format = *video.finfo;
  plane.packing = {.big_endian = !GST_VIDEO_FORMAT_INFO_IS_LE(&format),
                   .cell_bytes = static_cast<std::uint8_t>((format.depth[0] + 7) / 8)};
  for (guint component = 0; component < format.n_components; ++component) {
    if (format.plane[component] != index || component == GST_VIDEO_COMP_A) continue;
    const char yuv = component == GST_VIDEO_COMP_Y ? 'Y' : 'C';
    if (plane.cells == 0)
      add_field(plane.packing, video, GST_VIDEO_INFO_IS_YUV(&video) ? yuv : 'R',
                format.shift[component]);
    plane.cells += GST_VIDEO_INFO_COMP_WIDTH(&video, component);
  }
}

}  // namespace

Packing packing_of(const GstAudioInfo& audio) {
  const GstAudioFormatInfo& format = *audio.finfo;
  Packing packing{.kind = Packing::Kind::kFloat,
                  .big_endian = format.endianness == G_BIG_ENDIAN,
                  .cell_bytes = static_cast<std::uint8_t>(format.width / 8)};
  if (GST_AUDIO_FORMAT_INFO_IS_FLOAT(&format)) return packing;
  const bool is_signed = GST_AUDIO_FORMAT_INFO_IS_SIGNED(&format);
  packing.kind = is_signed ? Packing::Kind::kSigned : Packing::Kind::kUnsigned;
  packing.field_count = 1;
  packing.fields[0] = {.bits = static_cast<std::uint8_t>(format.depth),
                       .zero = is_signed ? 0 : 1U << (format.depth - 1)};
  return packing;
}

bool has_packing(const GstVideoFormatInfo& format) {
  if (format.n_planes == 1 && format.n_components > 1) return interleaving_of(format) != nullptr;
  return has_plain_planes(format) && (format.flags & GST_VIDEO_FORMAT_FLAG_COMPLEX) == 0 &&
         format.depth[0] >= 8 && format.depth[0] <= 16;
}

void add_packing(Layout& plane, const GstVideoInfo& video, guint index) {
  const Interleaving* layout = interleaving_of(*video.finfo);
  layout != nullptr ? add_interleaved(plane, video, *layout) : add_planar(plane, video, index);
}

}  // namespace cudachunk

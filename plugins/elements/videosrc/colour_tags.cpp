#include "plugins/elements/videosrc/colour_tags.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cudachunk {
namespace {

// The bits of a NAL unit. Reading past its end throws std::out_of_range, which also bounds every
// loop.
class Bits {
 public:
  explicit Bits(std::string_view unit) {
    int zeros = 0;
    for (const char byte : unit.substr(0, 4096)) {
      if (zeros < 2 || byte != 3) bytes_.push_back(byte);  // That 3 only prevents a start code.
      zeros = byte == 0 ? zeros + 1 : 0;
    }
  }

  bool flag() {
    const std::size_t place = next_++;
    return (bytes_.at(place / 8) >> (7 - place % 8) & 1) != 0;
  }
  unsigned number(int bits) {
    unsigned value = 0;
    for (int n = 0; n < bits; ++n) value = value << 1 | static_cast<unsigned>(flag());
    return value;
  }
  // Exp-Golomb.
  unsigned code() {
    int zeros = 0;
    while (!flag()) ++zeros;
    if (zeros > 31) throw std::out_of_range{"code"};
    return (1U << zeros) - 1 + number(zeros);
  }
  void skip(std::size_t bits) { next_ += bits; }
  void skip_codes(unsigned count) {
    for (unsigned n = 0; n < count; ++n) code();
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t next_ = 0;
};

void skip_h264_scaling_list(Bits& bits, int length) {
  std::uint8_t scale = 8;
  for (int n = 0; n < length && scale != 0; ++n) {
    const unsigned code = bits.code();
    scale = static_cast<std::uint8_t>(code % 2 != 0 ? scale + code / 2 + 1 : scale - code / 2);
  }
}

// ITU-T H.264, 7.3.2.1.1, up to the usability information.
void skip_h264(Bits& bits) {
  constexpr std::array kHighProfiles{44U,  83U,  86U,  100U, 110U, 118U, 122U,
                                     128U, 134U, 135U, 138U, 139U, 244U};
  bits.skip(8);
  const unsigned profile = bits.number(8);
  bits.skip(16);
  bits.code();
  if (std::ranges::count(kHighProfiles, profile) != 0) {
    const bool is_444 = bits.code() == 3;
    bits.skip(is_444 ? 1 : 0);
    bits.skip_codes(2);
    bits.skip(1);
    const int lists = is_444 ? 12 : 8;
    for (int n = bits.flag() ? 0 : lists; n < lists; ++n) {
      if (bits.flag()) skip_h264_scaling_list(bits, n < 6 ? 16 : 64);
    }
  }
  bits.code();
  if (const unsigned order_type = bits.code(); order_type == 0) {
    bits.code();
  } else if (order_type == 1) {
    bits.skip(1);
    bits.skip_codes(2);
    bits.skip_codes(bits.code());
  }
  bits.code();
  bits.skip(1);
  bits.skip_codes(2);
  bits.skip(bits.flag() ? 1 : 2);
  if (bits.flag()) bits.skip_codes(4);
}

void skip_h265_profiles(Bits& bits, unsigned sub_layers) {
  bits.skip(96);
  std::size_t further = sub_layers != 0 ? 2 * (8 - sub_layers) : 0;
  for (unsigned n = 0; n < sub_layers; ++n) {
    further += bits.flag() ? 88 : 0;
    further += bits.flag() ? 8 : 0;
  }
  bits.skip(further);
}

void skip_h265_scaling_lists(Bits& bits) {
  constexpr std::array<std::pair<int, unsigned>, 4> kListsAndCodes{
      {{6, 16}, {6, 64}, {6, 65}, {2, 65}}};
  for (const auto& [lists, codes] : kListsAndCodes) {
    for (int n = 0; n < lists; ++n) bits.skip_codes(bits.flag() ? codes : 1);
  }
}

void skip_h265_reference_sets(Bits& bits) {
  unsigned pictures = 0;  // In the set before.
  for (unsigned set = 0, sets = bits.code(); set < sets; ++set) {
    if (set != 0 && bits.flag()) {
      bits.skip(1);
      bits.code();
      unsigned kept = 0;
      for (unsigned n = 0; n <= pictures; ++n) {
        const bool is_used = bits.flag();
        kept += is_used || bits.flag() ? 1 : 0;
      }
      pictures = kept;
    } else {
      pictures = bits.code();
      pictures += bits.code();
      for (unsigned n = 0; n < pictures; ++n) {
        bits.code();
        bits.skip(1);
      }
    }
  }
}

// ITU-T H.265, 7.3.2.2.1, likewise.
void skip_h265(Bits& bits) {
  bits.skip(20);
  const unsigned sub_layers = bits.number(3);
  bits.skip(1);
  skip_h265_profiles(bits, sub_layers);
  bits.code();
  bits.skip(bits.code() == 3 ? 1 : 0);
  bits.skip_codes(2);
  if (bits.flag()) bits.skip_codes(4);
  bits.skip_codes(2);
  const std::size_t order_bits = std::size_t{bits.code()} + 4;
  bits.skip_codes((bits.flag() ? 3 * sub_layers : 0) + 3 + 6);
  if (const bool scales = bits.flag(); scales && bits.flag()) skip_h265_scaling_lists(bits);
  bits.skip(2);
  if (bits.flag()) {
    bits.skip(8);
    bits.skip_codes(2);
    bits.skip(1);
  }
  skip_h265_reference_sets(bits);
  if (bits.flag()) bits.skip(bits.code() * (order_bits + 1));
  bits.skip(2);
}

// It begins alike in both.
ColourTags read_usability(Bits& bits) {
  constexpr std::array kSites{"mpeg2", "jpeg", "cosited"};
  ColourTags tags{.chroma_site = kSites[0]};
  if (!bits.flag()) return tags;
  if (bits.flag() && bits.number(8) == 255) bits.skip(32);
  if (bits.flag()) bits.skip(1);
  if (bits.flag()) {
    bits.skip(3);
    tags.range = bits.flag() ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
    if (bits.flag()) tags.matrix = gst_video_color_matrix_from_iso(bits.number(24) & 0xff);
  }
  if (bits.flag()) {
    const unsigned site = bits.code();
    tags.chroma_site = site < kSites.size() ? kSites.at(site) : nullptr;
  }
  return tags;
}

bool is_sequence(bool is_h265, char header) {
  return is_h265 ? (header >> 1 & 63) == 33 : (header & 31) == 7;
}

// Each of these two gives the bytes from the unit's start on.
std::string_view sequence_in_frame(bool is_h265, std::string_view bytes) {
  constexpr std::string_view kStartCode{"\0\0\1", 3};
  do {
    bytes = bytes.substr(bytes.find(kStartCode)).substr(kStartCode.size());
  } while (!is_sequence(is_h265, bytes.at(0)));
  return bytes;
}

// ISO/IEC 14496-15.
std::string_view sequence_in_codec_data(bool is_h265, std::string_view bytes) {
  if (!is_h265) return is_sequence(false, bytes.at(8)) ? bytes.substr(8) : "";
  const auto take_number = [&] {
    const unsigned number = Bits{bytes.substr(0, 2)}.number(16);
    bytes.remove_prefix(2);
    return number;
  };
  for (bytes = bytes.substr(23);;) {
    bytes = bytes.substr(1);
    for (unsigned units = take_number(); units != 0; --units) {
      const unsigned length = take_number();
      if (is_sequence(true, bytes.at(0))) return bytes;
      bytes = bytes.substr(length);
    }
  }
}

}  // namespace

std::optional<ColourTags> ColourTags::of(const GstCaps* caps, GstBuffer* frame) try {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const bool is_h265 = gst_structure_has_name(fields, "video/x-h265") != FALSE;
  if (!is_h265 && !gst_structure_has_name(fields, "video/x-h264")) return std::nullopt;
  const GValue* codec_data = gst_structure_get_value(fields, "codec_data");
  // The parameters come before the picture's data.
  std::string start(65536, '\0');
  start.resize(gst_buffer_extract(codec_data != nullptr ? gst_value_get_buffer(codec_data) : frame,
                                  0, start.data(), start.size()));
  Bits bits{codec_data != nullptr ? sequence_in_codec_data(is_h265, start)
                                  : sequence_in_frame(is_h265, start)};
  is_h265 ? skip_h265(bits) : skip_h264(bits);
  return read_usability(bits);
} catch (const std::out_of_range&) {
  return std::nullopt;
}

ColourTags ColourTags::of_jpeg() {
  return {GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_BT601, "jpeg"};
}

CapsPtr ColourTags::applied_to(const GstCaps* decoded) const {
  CapsPtr caps{gst_caps_copy(decoded)};
  GstVideoInfo video;
  if (!gst_video_info_from_caps(&video, decoded) || !GST_VIDEO_INFO_IS_YUV(&video)) return caps;
  if (range != GST_VIDEO_COLOR_RANGE_UNKNOWN) video.colorimetry.range = range;
  if (matrix != GST_VIDEO_COLOR_MATRIX_UNKNOWN) video.colorimetry.matrix = matrix;
  if (range != GST_VIDEO_COLOR_RANGE_UNKNOWN) {
    gst_caps_set_simple(caps.get(), "colorimetry", G_TYPE_STRING,
                        StringPtr{gst_video_colorimetry_to_string(&video.colorimetry)}.get(),
                        nullptr);
  }
  if (chroma_site != nullptr)
    gst_caps_set_simple(caps.get(), "chroma-site", G_TYPE_STRING, chroma_site, nullptr);
  return caps;
}

}  // namespace cudachunk

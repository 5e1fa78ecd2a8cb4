#include "plugins/core/item.hpp"

#include <string_view>

#include "plugins/core/caps.hpp"
#include "plugins/core/packings.hpp"

namespace cudachunk {
namespace {

using Kind = Encoding::Kind;

int word_bytes(const GstVideoFormatInfo& format) { return format.depth[0] > 8 ? 2 : 1; }

Item item_from(const TensorFormat& tensor) {
  const std::vector<std::size_t> shape{tensor.item_dims.begin(), tensor.item_dims.end()};
  return {encoding_of(tensor.type), tensor.item_bytes() / info(tensor.type).bytes, shape};
}

Item item_from(const GstAudioInfo& audio) {
  const Packing packing = packing_of(audio);
  Kind kind = packing.kind == Packing::Kind::kSigned ? Kind::kSigned : Kind::kUnsigned;
  if (packing.kind == Packing::Kind::kFloat) kind = Kind::kFloat;
  const auto channels = static_cast<std::size_t>(audio.channels);
  return {{.kind = kind,
           .bytes = packing.cell_bytes,
           .bits = audio.finfo->depth,
           .big_endian = packing.big_endian,
           .zero = static_cast<double>(packing.fields[0].zero)},
          channels,
          std::vector{channels}};
}

// A group is as long as the plane's longest pixel stride: in YUY2, two pixels.
PlaneSamples samples_of(const GstVideoInfo& video, guint plane) {
  const GstVideoFormatInfo& format = *video.finfo;
  const int word = word_bytes(format);
  PlaneSamples samples{};
  for (guint component = 0; component < format.n_components; ++component) {
    const auto length = static_cast<std::size_t>(format.pixel_stride[component] / word);
    if (format.plane[component] != plane || length <= samples.slots.size()) continue;
    samples.rows = GST_VIDEO_INFO_COMP_HEIGHT(&video, component);
    samples.columns = GST_VIDEO_INFO_COMP_WIDTH(&video, component);
    samples.slots.assign(length, PlaneSamples::kPadding);
  }
  for (guint component = 0; component < format.n_components; ++component) {
    if (format.plane[component] != plane) continue;
    // Rounded up, because P010 and its kin give V's offset in words.
    for (std::size_t slot = (format.poffset[component] + word - 1) / word;
         slot < samples.slots.size(); slot += format.pixel_stride[component] / word) {
      samples.slots[slot] = static_cast<int>(component);
    }
  }
  return samples;
}

Item item_from(const GstVideoInfo& video) {
  const GstVideoFormatInfo& format = *video.finfo;
  const int word = word_bytes(format);
  const Packing packing = cells_of(video, 0).packing;
  Item item{.encoding = {.kind = Kind::kUnsigned,
                         .bytes = word,
                         .bits = static_cast<int>(format.depth[0]),
                         .shift = packing.fields[0].shift % (8 * word),
                         .big_endian = word > 1 && packing.big_endian},
            .samples = 0};
  for (guint plane = 0; plane < format.n_planes; ++plane) {
    item.samples += item.planes.emplace_back(samples_of(video, plane)).count();
  }
  const auto& [rows, columns, slots] = item.planes.front();
  if (format.w_sub[1] != 0 || format.h_sub[1] != 0 ||
      item.samples != format.n_planes * item.planes.front().count()) {
    return item;
  }
  item.shape = {rows, columns};
  if (slots.size() > 1) item.shape->push_back(slots.size());
  if (format.n_planes > 1) item.shape->insert(item.shape->begin(), format.n_planes);
  return item;
}

}  // namespace

bool has_whole_samples(const GstVideoFormatInfo& format) {
  // The others either pack values across bytes, or GstVideoFormatInfo misplaces their components.
  constexpr std::string_view kInterleaved =
      "RGB BGR RGBA BGRA ARGB ABGR RBGA RGBx BGRx xRGB xBGR ARGB64 AYUV64 AYUV VUYA v308 IYU2 "
      "RGBA64_LE RGBA64_BE BGRA64_LE BGRA64_BE ARGB64_LE ARGB64_BE ABGR64_LE ABGR64_BE "
      "YUY2 YVYU UYVY";
  if (format.n_planes == 1 && format.n_components > 1) return is_among(format, kInterleaved);
  return has_packing(format);
}

Item item_of(const Format& format) {
  return std::visit([](const auto& media) { return item_from(media); }, format);
}

}  // namespace cudachunk

#include "plugins/format/layouts.hpp"

#include <algorithm>
#include <string_view>

#include "plugins/format/caps.hpp"
#include "plugins/format/packings.hpp"
#include "plugins/format/pictures.hpp"
#include "plugins/format/planes.hpp"

namespace cudachunk {
namespace {

using Kind = Encoding::Kind;

Layout layout_from(const TensorFormat& tensor) {
  Layout layout = Layout::dense(tensor.type, {tensor.item_dims.begin(), tensor.item_dims.end()});
  layout.rate = tensor.rate;
  layout.batched = tensor.batched;
  layout.per_item = tensor.per_item;
  layout.spectrum = tensor.spectrum;
  return layout;
}

Layout layout_from(const GstAudioInfo& audio) {
  const Packing packing = packing_of(audio);
  Kind kind = packing.kind == Packing::Kind::kSigned ? Kind::kSigned : Kind::kUnsigned;
  if (packing.kind == Packing::Kind::kFloat) kind = Kind::kFloat;
  const auto channels = static_cast<std::size_t>(audio.channels);
  return {.encoding = {.kind = kind,
                       .bytes = packing.cell_bytes,
                       .bits = audio.finfo->depth,
                       .big_endian = packing.big_endian,
                       .zero = static_cast<double>(packing.fields[0].zero)},
          .shape = {channels},
          .strides = {packing.cell_bytes},
          .media = Media::kAudio,
          .rate = static_cast<double>(audio.rate),
          .planar = is_planar_audio(audio),
          .packing = packing,
          .cells = channels};
}

// A group is as long as the plane's longest pixel stride: in YUY2, two pixels.
void find_groups(Layout& plane, const GstVideoInfo& video, guint index, std::size_t word) {
  const GstVideoFormatInfo& format = *video.finfo;
  for (guint component = 0; component < format.n_components; ++component) {
    const std::size_t group = format.pixel_stride[component] / word;
    if (format.plane[component] != index || group <= plane.components.size()) continue;
    plane.shape = {plane.rows(),
                   static_cast<std::size_t>(GST_VIDEO_INFO_COMP_WIDTH(&video, component)), group};
    plane.strides = {plane.row_stride(), group * word, word};
    plane.components.assign(group, Layout::kPadding);
  }
  for (guint component = 0; component < format.n_components; ++component) {
    if (format.plane[component] != index) continue;
    // Rounded up, because P010 and its kin give V's offset in words.
    for (std::size_t place = (format.poffset[component] + word - 1) / word;
         place < plane.components.size(); place += format.pixel_stride[component] / word) {
      plane.components[place] = static_cast<int>(component);
    }
  }
}

// Makes one array of planes that are all alike: (planes, rows, columns, group), less axes of one.
void join_planes(Layout& frame, const GstVideoInfo& video) {
  const Layout& first = frame.planes.front();
  const std::size_t count = frame.planes.size();
  if (video.finfo->w_sub[1] != 0 || video.finfo->h_sub[1] != 0 ||
      frame.samples() != count * first.samples())
    return;
  frame.shape = first.shape;
  frame.strides = first.strides;
  frame.offset = first.offset;
  const auto spacing = plane_spacing({video.offset, count}, frame.encoding.bytes);
  for (Shape* axes : {&frame.shape, &frame.strides}) {
    if (first.shape.back() == 1) axes->pop_back();
    if (count > 1) axes->insert(axes->begin(), axes == &frame.shape ? count : spacing.value_or(0));
  }
  const auto alike = [&](gint stride) {
    return stride == video.stride[0] && stride > 0 && stride % frame.encoding.bytes == 0;
  };
  if (!spacing || !std::ranges::all_of(std::span{video.stride, count}, alike))
    frame.strides.clear();
}

Layout layout_from(const GstVideoInfo& video) {
  const GstVideoFormatInfo& format = *video.finfo;
  const bool whole_samples = has_whole_samples(format);
  const int word = format.depth[0] > 8 ? 2 : 1;
  Layout frame{.encoding = encoding_of(SampleType::kUint8),
               .media = Media::kVideo,
               .rate = static_cast<double>(video.fps_n) / std::max(video.fps_d, 1),
               .pixel_format = format.name,
               .picture = picture_of(video)};
  for (guint index = 0; has_plain_planes(format) && index < format.n_planes; ++index) {
    Layout& plane = frame.planes.emplace_back(plane_of(video, index));
    if (has_packing(format)) add_packing(plane, video, index);
    if (whole_samples) find_groups(plane, video, index, word);
  }
  if (!whole_samples) return frame;
  const Packing& packing = frame.planes.front().packing;
  frame.encoding = {.kind = Kind::kUnsigned,
                    .bytes = word,
                    .bits = static_cast<int>(format.depth[0]),
                    .shift = packing.fields[0].shift % (8 * word),
                    .big_endian = word > 1 && packing.big_endian};
  for (Layout& plane : frame.planes) plane.encoding = frame.encoding;
  join_planes(frame, video);
  return frame;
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

Layout layout_of(const Format& format) {
  Layout layout = std::visit([](const auto& media) { return layout_from(media); }, format);
  layout.type = sample_type(format);
  layout.bytes = unit_bytes(format);
  layout.name = unit_name(format);
  return layout;
}

std::optional<std::size_t> plane_spacing(std::span<const gsize> offsets, std::size_t sample_bytes) {
  if (offsets.size() < 2) return 0;
  const gsize step = offsets[1] - offsets[0];
  const auto differs = [&](gsize a, gsize b) { return b <= a || b - a != step; };
  if (step % sample_bytes != 0 || std::ranges::adjacent_find(offsets, differs) != offsets.end())
    return std::nullopt;
  return step;
}

}  // namespace cudachunk

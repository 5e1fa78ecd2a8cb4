#include "plugins/elements/filesink/array_format.hpp"

#include <functional>
#include <numeric>

#include "kernels/operations/common/byte_order.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

[[noreturn]] void refuse(const std::string& what, const std::string& remedy) {
  throw FormatError{"HDF5, Zarr or a .npy file cannot hold " + what + ". " + remedy +
                    ", or write a raw file under another suffix."};
}

Format format_of(const GstCaps* caps) {
  if (caps != nullptr && mentions(caps, kBayerMedia))
    refuse(kBayerMedia, "Put cudaupload and cudadownload before it, which make it a tensor");
  if (!is_raw(caps)) refuse("bytes without a type", "Give them tensor/strided caps");
  return parse_format(caps);
}

// Empty unless the frames are one array of 8 or 16 bits. pack() puts their bytes in order.
std::optional<SampleType> pixel_type(const GstVideoFormatInfo& format) {
  const guint depth = format.depth[0];
  if (!has_whole_samples(format) || (depth != 8 && depth != 16)) return std::nullopt;
  GstVideoInfo video;
  gst_video_info_set_format(&video, format.format, 4, 4);
  if (!layout_of(video).has_shape()) return std::nullopt;
  return depth == 8 ? SampleType::kUint8 : SampleType::kUint16;
}

SampleType type_of(const Format& format) {
  if (const auto* video = std::get_if<GstVideoInfo>(&format)) {
    if (const auto type = pixel_type(*video->finfo)) return *type;
    refuse("a " + unit_name(format), "Convert it to RGB or gray with videoconvert");
  }
  const auto type = sample_type(format);
  if (!type || is_planar_audio(format))
    refuse("each " + unit_name(format) + " as it is",
           "Convert it to interleaved F32LE with audioconvert");
  if (*type == SampleType::kBfloat16 ||
      (encoding_of(*type).parts == 2 && encoding_of(*type).is_integer())) {
    refuse(info(*type).name, std::string{"Put cudachunkmap expr=x type="} +
                                 (*type == SampleType::kBfloat16 ? "float32" : "complex64") +
                                 " before cudadownload");
  }
  return *type;
}

}  // namespace

ArrayFormat::ArrayFormat(const GstCaps* caps, bool batches)
    : format_{format_of(caps)}, type_{type_of(format_)}, item_{layout_of(format_).shape} {
  const bool mono = std::holds_alternative<GstAudioInfo>(format_) && item_.front() == 1;
  batches = batches || layout_of(format_).batched;
  if (mono || (batches && is_framed(format_) && !needs_packing())) item_.erase(item_.begin());
}

CapsPtr ArrayFormat::caps() {
  CapsPtr all =
      video_caps(kSystemFeature, [](const auto& format) { return pixel_type(format).has_value(); });
  CapsPtr audio = audio_caps([](const auto& format) { return sample_type(format).has_value(); });
  gst_caps_set_simple(audio.get(), "layout", G_TYPE_STRING, "interleaved", nullptr);
  gst_caps_append(all.get(), audio.release());
  for (const char* media : {kTensorMedia, kNnstreamerMedia})
    gst_caps_append(all.get(), gst_caps_new_empty_simple(media));
  gst_caps_set_features_simple(all.get(), gst_caps_features_new_any());
  return all;
}

std::size_t ArrayFormat::item_bytes() const {
  return std::accumulate(item_.begin(), item_.end(), info(type_).bytes, std::multiplies{});
}

void ArrayFormat::check_followed_by(const ArrayFormat& other) const {
  if (type_ == other.type_ && item_ == other.item_) return;
  throw FormatError{"The items changed from " + unit_name(format_) + " to " +
                    unit_name(other.format_) + ", but an array has one type and shape."};
}

std::string ArrayFormat::header(std::uint64_t bytes) const {
  return npy::make_header(encoding_of(type_), bytes / item_bytes(), item_);
}

std::vector<std::byte> ArrayFormat::pack(GstBuffer* frame) const {
  GstVideoInfo video = std::get<GstVideoInfo>(format_);
  GstVideoFrame mapped{};
  if (!gst_video_frame_map(&mapped, &video, frame, GST_MAP_READ))
    throw FormatError{"A buffer is no " + unit_name(format_) + "."};
  const Owned<GstVideoFrame, gst_video_frame_unmap> unmap{&mapped};
  std::vector<std::byte> packed;
  packed.reserve(item_bytes());
  for (guint index = 0; index < GST_VIDEO_FRAME_N_PLANES(&mapped); ++index) {
    const Layout plane = plane_of(mapped.info, index);
    for (std::size_t row = 0; row < plane.rows(); ++row) {
      const auto* from =
          static_cast<const std::byte*>(mapped.data[index]) + row * plane.row_stride();
      packed.insert(packed.end(), from, from + plane.row_bytes());
    }
  }
  if (layout_of(format_).encoding.big_endian) kernels::swap_bytes(packed, 2);
  return packed;
}

}  // namespace cudachunk

#include "plugins/elements/filesink/npy_array.hpp"

#include <functional>
#include <numeric>

#include "plugins/format/caps.hpp"
#include "plugins/format/layouts.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

[[noreturn]] void refuse(const std::string& what, const std::string& remedy) {
  throw FormatError{"A .npy file cannot hold " + what + ". " + remedy +
                    ", or write a raw file under another suffix."};
}

Format format_of(const GstCaps* caps) {
  if (!is_raw(caps)) refuse("bytes without a type", "Give them tensor/strided caps");
  return parse_format(caps);
}

SampleType type_of(const Format& format) {
  const auto type = sample_type(format);
  if (const auto* video = std::get_if<GstVideoInfo>(&format);
      video != nullptr && (!type || !layout_of(format).has_shape())) {
    refuse("a " + unit_name(format), "Convert it to RGB or gray with videoconvert");
  }
  if (!type || is_planar_audio(format))
    refuse("each " + unit_name(format) + " as it is",
           "Convert it to interleaved F32LE with audioconvert");
  if (*type == SampleType::kBfloat16 ||
      (encoding_of(*type).parts == 2 && *type != SampleType::kComplex64)) {
    refuse(info(*type).name, std::string{"Put cudachunkmap expr=x type="} +
                                 (*type == SampleType::kBfloat16 ? "float32" : "complex64") +
                                 " before cudadownload");
  }
  return *type;
}

}  // namespace

NpyArray::NpyArray(const GstCaps* caps, bool batches)
    : format_{format_of(caps)}, type_{type_of(format_)}, item_{layout_of(format_).shape} {
  const bool mono = std::holds_alternative<GstAudioInfo>(format_) && item_.front() == 1;
  if (mono || (batches && is_framed(format_) && !needs_packing())) item_.erase(item_.begin());
}

std::size_t NpyArray::item_bytes() const {
  return std::accumulate(item_.begin(), item_.end(), info(type_).bytes, std::multiplies{});
}

void NpyArray::check_followed_by(const NpyArray& other) const {
  if (type_ == other.type_ && item_ == other.item_) return;
  throw FormatError{"The items changed from " + unit_name(format_) + " to " +
                    unit_name(other.format_) + ", but a .npy file has one type and shape."};
}

std::string NpyArray::header(std::uint64_t bytes) const {
  if (bytes % item_bytes() != 0) {
    throw FormatError{"The input ended with " + std::to_string(bytes % item_bytes()) +
                      " stray bytes, less than one " + unit_name(format_) + "."};
  }
  return npy::make_header(encoding_of(type_), bytes / item_bytes(), item_);
}

std::vector<std::byte> NpyArray::pack(GstBuffer* frame) const {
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
  return packed;
}

}  // namespace cudachunk

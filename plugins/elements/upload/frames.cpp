#include "plugins/elements/upload/frames.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "plugins/elements/upload/stamper.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk {
namespace {

[[noreturn]] void refuse_size(const Input& input, const Format& format, const char* remedy) {
  throw FormatError{"A buffer has " + std::to_string(input.size()) + " bytes, but one " +
                    unit_name(format) + " has " + std::to_string(unit_bytes(format)) + ". " +
                    remedy};
}

void append_checked(const Input& input, Cut& cut, std::size_t offset, std::size_t size) {
  if (offset > input.size() || size > input.size() - offset) {
    throw FormatError{"A buffer's meta places a plane outside its " + std::to_string(input.size()) +
                      " bytes."};
  }
  input.append_to(cut, offset, size);
}

void pad_to(Cut& cut, std::size_t size) {
  if (size <= cut.size) return;
  cut.pieces.push_back({.size = size - cut.size});
  cut.size = size;
}

bool has_default_layout(const GstVideoMeta& meta, const GstVideoInfo& video) {
  const guint planes = GST_VIDEO_INFO_N_PLANES(&video);
  return std::equal(video.offset, video.offset + planes, meta.offset) &&
         std::equal(video.stride, video.stride + planes, meta.stride);
}

void append_rows(const Input& input, const GstVideoMeta& meta, const GstVideoInfo& video,
                 Cut& cut) {
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    const Layout plane = plane_of(video, index);
    const std::ptrdiff_t stride = meta.stride[index];  // Negative in bottom-up images.
    const auto row_bytes = std::min<std::size_t>(plane.row_bytes(), std::abs(stride));
    for (std::size_t row = 0; row < plane.rows(); ++row) {
      pad_to(cut, plane.offset + row * plane.row_stride());
      append_checked(input, cut, meta.offset[index] + row * stride, row_bytes);
    }
  }
  pad_to(cut, video.size);
}

// The caps may have the size of a crop meta, in a frame that is larger. Only that part is sent.
GstVideoMeta moved_to_crop(GstVideoMeta meta, const GstVideoInfo& video, GstBuffer* metadata) {
  GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(metadata);
  if (crop == nullptr ||
      (std::cmp_equal(meta.width, video.width) && std::cmp_equal(meta.height, video.height)))
    return meta;
  const guint x = std::min<guint>(crop->x, meta.width - video.width);
  const guint y = std::min<guint>(crop->y, meta.height - video.height);
  const GstVideoFormatInfo& format = *video.finfo;
  if (x != 0 &&
      (format.pixel_stride[0] == 0 || (format.n_planes == 1 && x % (1U << format.w_sub[1]) != 0))) {
    throw FormatError{"A crop meta starts at column " + std::to_string(x) + ", where " +
                      format.name + " cannot be cut. Put videoconvert before cudaupload."};
  }
  const GstVideoMeta whole = meta;
  for (guint component = 0; component < format.n_components; ++component) {
    const guint plane = format.plane[component];
    meta.offset[plane] = whole.offset[plane] +
                         std::ptrdiff_t{meta.stride[plane]} * (y >> format.h_sub[component]) +
                         std::size_t{x >> format.w_sub[component]} * format.pixel_stride[component];
  }
  crop->x -= x;
  crop->y -= y;
  return meta;
}

Cut cut_video(const Input& input, const GstVideoInfo& video) {
  Cut cut{.metadata = metadata_of(input.buffer())};
  const GstVideoMeta* meta = gst_buffer_get_video_meta(input.buffer());
  if (meta != nullptr &&
      (meta->format != GST_VIDEO_INFO_FORMAT(&video) || std::cmp_less(meta->width, video.width) ||
       std::cmp_less(meta->height, video.height))) {
    throw FormatError{"A buffer's video meta does not describe the caps' " + unit_name(video) +
                      "."};
  }
  const GstVideoMeta part =
      meta != nullptr ? moved_to_crop(*meta, video, cut.metadata.get()) : GstVideoMeta{};
  if (meta != nullptr && (!has_default_layout(part, video) || input.size() < video.size)) {
    append_rows(input, part, video, cut);
  } else if (input.size() >= video.size && (meta != nullptr || input.size() < 2 * video.size)) {
    // A little more is padding. Twice as much is further frames, which would be lost.
    input.append_to(cut, 0, video.size);
  } else {
    refuse_size(input, video, "Put rawvideoparse after a source that does not cut whole frames.");
  }
  if (meta != nullptr) {
    gst_buffer_add_video_meta(cut.metadata.get(), meta->flags, meta->format, video.width,
                              video.height);
  }
  return cut;
}

Cut cut_tensor(const Input& input, const TensorFormat& tensor) {
  if (input.size() != tensor.item_bytes()) {
    refuse_size(
        input, tensor,
        "For a stream of such items, cut anywhere, use tensor/strided with a first dim of 0.");
  }
  Cut cut{.metadata = metadata_of(input.buffer())};
  input.append_to(cut, 0, input.size());
  return cut;
}

// Without a meta, only the size tells whether the rows are padded, to four bytes or four pixels.
Cut cut_mosaic(const Input& input, const TensorFormat& tensor) {
  const std::size_t rows = tensor.item_dims.front();
  const std::size_t width = tensor.item_dims.back();
  const std::size_t row_bytes = tensor.item_bytes() / rows;
  std::size_t stride = GST_ROUND_UP_4(width) * (row_bytes / width);
  for (const std::size_t other : {row_bytes, GST_ROUND_UP_4(row_bytes)}) {
    if (input.size() == other * rows) stride = other;
  }
  const GstVideoMeta* meta = gst_buffer_get_video_meta(input.buffer());
  if (meta != nullptr) {
    stride = meta->stride[0];
  } else if (input.size() != stride * rows &&
             (stride != row_bytes || input.size() / tensor.item_bytes() != 1)) {
    refuse_size(input, tensor,
                "For a file of Bayer frames, leave the caps out and set type and dims.");
  }
  Cut cut{.metadata = metadata_of(input.buffer())};
  const std::size_t runs = stride == row_bytes ? 1 : rows;
  for (std::size_t run = 0; run < runs; ++run)
    append_checked(input, cut, (meta != nullptr ? meta->offset[0] : 0) + run * stride,
                   tensor.item_bytes() / runs);
  return cut;
}

std::vector<Cut> cut_planar_audio(const Input& input, const GstAudioInfo& audio,
                                  std::size_t chunk_bytes) {
  const GstAudioMeta* meta = gst_buffer_get_audio_meta(input.buffer());
  if (meta == nullptr && input.size() % audio.bpf != 0) {
    refuse_size(input, audio, "Non-interleaved buffers must hold whole frames.");
  }
  if (meta != nullptr && (meta->info.channels != audio.channels || meta->offsets == nullptr)) {
    throw FormatError{"A buffer's audio meta does not describe the caps' " + unit_name(audio) +
                      "."};
  }
  const std::size_t width = audio.bpf / audio.channels;
  const std::size_t size = meta != nullptr ? meta->samples * audio.bpf : input.size();
  const Stamper stamper{audio};
  std::vector<Cut> cuts;
  for (std::size_t at = 0; at < size; at += chunk_bytes) {
    const std::size_t bytes = std::min(chunk_bytes, size - at);
    Cut& cut = cuts.emplace_back();
    cut.metadata = stamper.stamp({{{input.buffer(), 0, size, at, at + bytes}}});
    for (int channel = 0; channel < audio.channels; ++channel) {
      const std::size_t plane =
          meta != nullptr ? meta->offsets[channel] : size / audio.channels * channel;
      append_checked(input, cut, plane + at / audio.bpf * width, bytes / audio.channels);
    }
  }
  return cuts;
}

}  // namespace

bool is_gathered(const Format& format) { return !is_planar_audio(format) && !is_framed(format); }

std::vector<Cut> cut_frame(const Input& input, const Intake& intake, std::size_t chunk_bytes) {
  const Format& format = intake.format;
  if (const auto* audio = std::get_if<GstAudioInfo>(&format)) {
    return cut_planar_audio(input, *audio, chunk_bytes);
  }
  std::vector<Cut> cuts;
  if (const auto* tensor = std::get_if<TensorFormat>(&format)) {
    cuts.push_back(intake.is_mosaic ? cut_mosaic(input, *tensor) : cut_tensor(input, *tensor));
  } else {
    cuts.push_back(cut_video(input, std::get<GstVideoInfo>(format)));
  }
  return cuts;
}

}  // namespace cudachunk

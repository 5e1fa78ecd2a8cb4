// Building and converting the caps of system and device memory.
#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include <concepts>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

inline constexpr const char* kChunkFeature = "memory:CUDAChunk";
inline constexpr const char* kCudaFeature = "memory:CUDAMemory";  ///< Foreign frames.
inline constexpr const char* kGlFeature = "memory:GLMemory";
inline constexpr const char* kSystemFeature = GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY;

inline constexpr const char* kUntypedMedia = "application/octet-stream";
inline constexpr const char* kTensorMedia = "tensor/strided";
inline constexpr const char* kNnstreamerMedia = "other/tensors";
inline constexpr const char* kAudioMedia = "audio/x-raw";
inline constexpr const char* kVideoMedia = "video/x-raw";
inline constexpr const char* kBayerMedia = "video/x-bayer";

/// For an error that says that downstream does not take a tensor.
inline constexpr const char* kTensorRemedy =
    "Elements for audio or video take a tensor only through cudadownload, and then rawaudioparse "
    "or rawvideoparse. Real samples with a rate need audioconvert at most. Images need "
    "videoconvert at most, once they are uint8 or uint16 (as by "
    "cudachunkmap expr=x type=uint8) with the dims (height, width), or 3 or 4 colours last (as by "
    "cudachunkview transpose=2,3,1).";

using AudioFilter = std::function<bool(const GstAudioInfo&)>;
using VideoFilter = std::function<bool(const GstVideoFormatInfo&)>;

/// The audio formats that pass `filter`, in system memory. They are one structure, because a source
/// looks for its favourite only in the first.
[[nodiscard]] CapsPtr audio_caps(const AudioFilter& filter);

/// The video formats that pass `filter`, in the memory named by `feature`.
[[nodiscard]] CapsPtr video_caps(const char* feature, const VideoFilter& filter);

/// Tensors, raw audio, and the video formats that pass `filter`, in the memory named by `feature`.
[[nodiscard]] CapsPtr media_caps(const char* feature, const VideoFilter& filter);

/// Whether the format is one of `names`, which spaces part.
[[nodiscard]] bool is_among(const GstVideoFormatInfo& format, std::string_view names);

/// Whether the format's planes are plain rows, rather than tiles, a palette or something opaque.
[[nodiscard]] bool has_plain_planes(const GstVideoFormatInfo& format);

/// Those structures of `caps` that are in memory `from`, moved to memory `to`. ANY stays ANY.
[[nodiscard]] CapsPtr move_to_memory(const GstCaps* caps, const char* from, const char* to);

/// What these caps of system memory can become on the device. Untyped bytes become a tensor.
[[nodiscard]] CapsPtr to_device_caps(const GstCaps* system);
/// The other way round. Untyped bytes are the second choice for a tensor.
[[nodiscard]] CapsPtr to_system_caps(const GstCaps* device);

/// Any `tensor/strided` in our memory.
[[nodiscard]] CapsPtr device_tensor_caps();

/// For a stage that makes some of `out` of any of `in`: all that the other pad can have, when the
/// pad of `direction` has `caps`.
[[nodiscard]] CapsPtr across_conversion(GstPadDirection direction, const GstCaps* caps, CapsPtr in,
                                        CapsPtr out);

/// A pairing of memories that a stage offers for video.
struct Route {
  const char* in;
  const char* out;
};

/// The video caps on the other side of `routes`, in their order, when the pad of `direction` has
/// `caps`.
[[nodiscard]] CapsPtr follow_routes(std::initializer_list<Route> routes, GstPadDirection direction,
                                    const GstCaps* caps);

/// All of `first`, then what each of the others adds to it.
template <std::same_as<CapsPtr>... Others>
[[nodiscard]] CapsPtr union_of(CapsPtr first, Others... others) {
  (first.reset(gst_caps_merge(first.release(), others.release())), ...);
  return first;
}

/// Whether fixed caps are in the memory named by `feature`.
[[nodiscard]] bool is_in(const GstCaps* caps, const char* feature);

/// Whether any structure has this media type.
[[nodiscard]] bool mentions(const GstCaps* caps, const char* media);

/// Whether the caps are fixed, and of tensors, raw audio or raw video. They may be null.
[[nodiscard]] bool is_raw(const GstCaps* caps);

[[nodiscard]] std::string to_string(const GstCaps* caps);

}  // namespace cudachunk

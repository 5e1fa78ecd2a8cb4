#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

#include <optional>
#include <string>
#include <variant>

#include "plugins/format/tensor_format.hpp"

namespace cudachunk {

/// What the bytes of a stream mean. In our blocks, video always has the default layout of its
/// GstVideoInfo, and the planes of non-interleaved audio follow each other without gaps.
using Format = std::variant<TensorFormat, GstAudioInfo, GstVideoInfo>;

/// Reads fixed caps, in any memory.
/// @throws FormatError
[[nodiscard]] Format parse_format(const GstCaps* caps);

/// The smallest run of bytes that makes sense alone: an item, an audio frame or a video frame.
[[nodiscard]] std::size_t unit_bytes(const Format& format);

/// That unit, for messages: "float32 sample".
[[nodiscard]] std::string unit_name(const Format& format);

/// Whether each buffer is exactly one unit.
[[nodiscard]] bool is_framed(const Format& format);

[[nodiscard]] bool is_planar_audio(const Format& format);

/// A stream of the frames, if it is one of batches; else the same.
[[nodiscard]] Format unbatched(const Format& format);

/// Whether both are batches of the same frames, however many.
[[nodiscard]] bool have_same_frames(const Format& first, const Format& second);

/// The tensor type that stores values as this format does, if there is one.
[[nodiscard]] std::optional<SampleType> sample_type(const Format& format);

/// The other way round, for audio; null if no format does.
[[nodiscard]] const char* audio_format_of(SampleType type);

/// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace cudachunk

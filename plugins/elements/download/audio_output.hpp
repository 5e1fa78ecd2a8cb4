// Tensors that leave as audio, for elements that take nothing else. Only their caps change.
#pragma once

#include "plugins/format/format.hpp"

namespace cudachunk {

/// Any audio for any tensors, or the other way round. So all get as far as the next, which can say
/// why they are no audio.
[[nodiscard]] CapsPtr across_audio_output(GstPadDirection direction, GstCaps* caps);

/// The caps of the tensors as audio.
/// @throws FormatError if they have none, or downstream does not take those.
[[nodiscard]] CapsPtr audio_output_caps(GstPad* src_pad, const TensorFormat& tensor);

}  // namespace cudachunk

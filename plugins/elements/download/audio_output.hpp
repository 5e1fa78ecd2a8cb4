// Tensors that leave as audio, for elements that take nothing else. Only their caps change.
#pragma once

#include "plugins/format/format.hpp"

namespace cudachunk {

/// The audio in system memory that such tensors on the device can become, or the other way round.
[[nodiscard]] CapsPtr across_audio_output(GstPadDirection direction, GstCaps* caps);

/// Why the tensors cannot be audio, and what would help; empty if they can.
[[nodiscard]] std::string objection_to_audio(const TensorFormat& tensor);

}  // namespace cudachunk

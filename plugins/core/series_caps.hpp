// The caps of a SeriesStage. `audio_step` is as its member of that name.
#pragma once

#include "plugins/core/caps.hpp"
#include "plugins/core/format.hpp"

namespace cudachunk {

/// Tensors and audio, on the device.
[[nodiscard]] CapsPtr series_caps();

/// All that the other pad might have when the pad of `direction` has `caps`, the likeliest first.
[[nodiscard]] CapsPtr across_series(GstPadDirection direction, GstCaps* caps, int audio_step);

/// The caps of `result`: audio, if the `input` is and its rate and type allow it.
[[nodiscard]] CapsPtr series_output(GstCaps* input, const Format& format, TensorFormat result,
                                    int audio_step);

}  // namespace cudachunk

// What compute elements answer to caps queries. These come before any operation exists, so an
// answer is all that the other pad might have, the likeliest first; the plan then decides.
#pragma once

#include "kernels/operations/cadence.hpp"
#include "plugins/format/caps.hpp"

namespace cudachunk {

/// All media in our memory, and the video formats that pass `filter` in foreign memory too.
[[nodiscard]] CapsPtr device_caps(const VideoFilter& filter);

/// For an output with the input's format, in either memory.
[[nodiscard]] CapsPtr across_same_format(GstPadDirection direction, GstCaps* caps);

/// For one whose sample type may differ. Audio and video keep their format unless `type_is_set`.
[[nodiscard]] CapsPtr across_retyping(GstPadDirection direction, GstCaps* caps, bool type_is_set);

/// A base for the settings of an element that takes and gives tensors and audio.
struct SeriesCaps {
  [[nodiscard]] static CapsPtr sink_caps();
  [[nodiscard]] static CapsPtr src_caps() { return sink_caps(); }
  [[nodiscard]] static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps);

  /// For an element whose audio stays audio, with this cadence. A source that is free to choose
  /// then makes the rate and the channels that downstream asks for.
  [[nodiscard]] static CapsPtr across_audio(GstPadDirection direction, GstCaps* caps,
                                            const kernels::Cadence& cadence);
};

/// The same for an element that also takes video that is not subsampled, and may keep it so.
struct ArrayCaps {
  [[nodiscard]] static CapsPtr sink_caps();
  [[nodiscard]] static CapsPtr src_caps() { return sink_caps(); }
  /// A source that is free to choose makes the format that downstream asks for.
  [[nodiscard]] static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps);
};

}  // namespace cudachunk

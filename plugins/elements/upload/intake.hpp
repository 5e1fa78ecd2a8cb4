// What cudaupload makes of its input, given its properties.
#pragma once

#include <optional>

#include "plugins/elements/upload/upload_settings.hpp"

namespace cudachunk {

struct Intake {
  /// For bytes without caps. `named` is the type that their file's name gives.
  /// @throws SettingsError
  [[nodiscard]] static Intake of_bytes(const UploadSettings& settings, StoredType named = {});
  /// @throws SettingsError if `type`, `dims` or `rate` contradicts the fixed caps, and FormatError.
  [[nodiscard]] static Intake of_caps(const UploadSettings& settings, const GstCaps* caps);

  Format format;  ///< By which the input is cut and timed.
  /// What it is on the device, unless it keeps its caps.
  std::optional<TensorFormat> tensor;
  int swapped_bytes = 1;   ///< As in StoredType.
  bool is_mosaic = false;  ///< Each buffer is a Bayer frame, whose rows may be padded.
};

}  // namespace cudachunk

#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// cudachunkfft: Fourier transforms along time, or of each item.
[[nodiscard]] GType fft_type();

}  // namespace cudachunk

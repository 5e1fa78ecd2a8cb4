#pragma once

#include <cstdint>

#include "kernels/picture.hpp"

namespace cudachunk::kernels {

enum class Fit : std::uint8_t { kStretch, kCrop, kPad };

/// Places the picture in a tensor of this size. Sizes and offsets are rounded as by torchvision's
/// Resize and CenterCrop, which keeps the share `kept`, and as by YOLO's letterbox.
/// @throws InputError if the scaled picture would be too large to count.
[[nodiscard]] Fitting fit_into(int width, int height, const Picture& picture, Fit fit, double kept);

}  // namespace cudachunk::kernels

#pragma once

#include "kernels/operations/operation.hpp"
#include "plugins/format/format.hpp"

namespace cudachunk {

/// The fixed caps of a plan's output, given the `input`'s and their `format`: the plan's media if
/// that has a format for it, else `tensor/strided`.
/// @throws FormatError for video that has neither form, and beyond the limits of a tensor.
[[nodiscard]] CapsPtr output_caps(GstCaps* input, const Format& format, const kernels::Plan& plan);

}  // namespace cudachunk

// What a user's kernel is told, for each of our layouts.
#pragma once

#include <vector>

#include "kernels/custom/chunk.hpp"
#include "plugins/core/intake.hpp"

namespace cudachunk {

struct KernelLaunch {
  const std::byte* in;
  std::byte* out;
  KernelChunk chunk;
};

/// Whether each plane of the format is rows of pixels, of 8 or 16 bits in the machine's order.
[[nodiscard]] bool suits_kernels(const GstVideoFormatInfo& format);

/// The type that a kernel sees the format's samples as.
/// @throws FormatError if there is none, or the item has too many axes.
[[nodiscard]] SampleType kernel_type_of(const Format& format);

/// One for each plane of video, else one.
[[nodiscard]] std::vector<KernelLaunch> launches_of(const Operand& in, const Operand& out,
                                                    std::size_t units, std::uint64_t first);

}  // namespace cudachunk

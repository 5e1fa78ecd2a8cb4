#pragma once

#include <cstddef>

namespace cudachunk {

/// A memcpy for memory that a device reads next: it writes past the processor's caches.
/// That saves reading the destination first, and saves the DMA from fetching it out of many cores.
void streaming_copy(std::byte* to, const std::byte* from, std::size_t bytes) noexcept;

}  // namespace cudachunk

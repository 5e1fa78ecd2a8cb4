// cudaupload's side of caps and allocation queries.
#pragma once

#include "plugins/core/owned.hpp"

namespace cudachunk {

[[nodiscard]] bool is_untyped(const GstCaps* caps);

/// What the element can make of these input caps.
[[nodiscard]] CapsPtr upload_output_caps(const GstCaps* input);

/// What the element can make these output caps from.
[[nodiscard]] CapsPtr upload_input_caps(const GstCaps* output);

/// Answers an allocation query with `allocator`, and with a pool where all buffers have one size.
void propose_pinned(GstQuery* query, GstAllocator* allocator);

}  // namespace cudachunk

// cudaupload's side of caps and allocation queries.
#pragma once

#include "kernels/sample_type.hpp"
#include "plugins/core/owned.hpp"

namespace cudachunk {

[[nodiscard]] bool is_untyped(const GstCaps* caps);

/// Narrows the answer to a caps query to the formats of `type`, if the asker has any. If it has
/// none, its caps get through, to be refused with a better message than "not negotiated".
void prefer_sample_type(GstQuery* query, SampleType type);

/// Answers an allocation query with `allocator`, and with a pool where all buffers have one size.
void propose_pinned(GstQuery* query, GstAllocator* allocator);

}  // namespace cudachunk

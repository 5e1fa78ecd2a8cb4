// cudaupload's side of caps and allocation queries.
#pragma once

#include "kernels/sample_type.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

[[nodiscard]] CapsPtr upload_sink_caps();
[[nodiscard]] CapsPtr upload_src_caps();
/// The caps that the other pad can have when the pad of `direction` has `caps`.
[[nodiscard]] CapsPtr across_upload(GstPadDirection direction, GstCaps* caps);

[[nodiscard]] bool is_untyped(const GstCaps* caps);

/// Narrows the answer to a caps query to the formats of `type`, if the asker has any. If it has
/// none, its caps get through, to be refused with a better message than "not negotiated".
void prefer_sample_type(GstQuery* query, SampleType type);

/// Answers an allocation query for system memory with `allocator`, and with a pool where all
/// buffers have one size.
void propose_pinned(GstQuery* query, GstAllocator* allocator);

}  // namespace cudachunk

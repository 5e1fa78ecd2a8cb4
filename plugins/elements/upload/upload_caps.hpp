// cudaupload's side of caps and allocation queries.
#pragma once

#include "plugins/elements/upload/upload_settings.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

[[nodiscard]] CapsPtr upload_sink_caps();
[[nodiscard]] CapsPtr upload_src_caps();
/// The caps that the other pad can have when the pad of `direction` has `caps`.
[[nodiscard]] CapsPtr across_upload(GstPadDirection direction, GstCaps* caps,
                                    const UploadSettings& settings);

[[nodiscard]] bool is_untyped(const GstCaps* caps);

/// What a source should make if it can: the formats of `type` if that is set, and no Bayer frames.
[[nodiscard]] CapsPtr preferred_upload_caps(const UploadSettings& settings);

/// Answers an allocation query for system memory with `allocator`, and with a pool where all
/// buffers have one size.
void propose_pinned(GstQuery* query, GstAllocator* allocator);

}  // namespace cudachunk

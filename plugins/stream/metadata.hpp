// Carrying timestamps, flags and metas over to a buffer with other memory.
#pragma once

#include <gst/video/video.h>

#include "plugins/format/format.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Whether the buffer has a meta about its content, as opposed to its memory or layout.
[[nodiscard]] bool has_content_metas(GstBuffer* buffer);

void copy_content_metas(GstBuffer* from, GstBuffer* to);

/// A buffer without memory that has `from`'s flags, times, offsets and content metas.
[[nodiscard]] BufferPtr metadata_of(GstBuffer* from);

/// A buffer like `from`, layout metas included, but with `memory`, which is laid out alike.
[[nodiscard]] BufferPtr with_memory(GstBuffer* from, MemoryPtr memory);

/// The same for a video frame that `memory` holds in another layout.
[[nodiscard]] BufferPtr with_frame(GstBuffer* from, MemoryPtr memory, GstVideoInfo layout);

/// Whether a pad keeps the event through a flush. Upstream will not send such a one again.
[[nodiscard]] bool outlasts_flush(GstEvent* event);

/// Whether the data after the event does not continue the data before it.
[[nodiscard]] bool ends_run(GstEvent* event);

/// Adds the meta without which a chunk of this format cannot be read, if there is one.
void add_layout_meta(GstBuffer* chunk, const Format& format);

}  // namespace cudachunk

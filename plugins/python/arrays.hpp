// The end of gstcudachunk.apply: buffers become one array.
#pragma once

#include <span>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::python {

using SamplePtr = Owned<GstSample, gst_sample_unref>;

/// Copies a buffer's bytes on many threads. `to` has room for them.
void copy_to_host(GstBuffer* from, std::byte* to);

/// Takes an appsink's samples for about `duration`, or until its end, and copies them to the start
/// of `room`, which shrinks by as much. It returns the first that does not fit, or lacks `caps`.
/// Python cannot do that for each chunk at the speed of the link, while a function needs the GIL.
[[nodiscard]] SamplePtr collect(GstElement* sink, const GstCaps* caps, std::span<std::byte>& room,
                                Clock::duration duration);

/// Copies buffers one after another into `to`, from `offset` on, and waits for that. All lie on a
/// device.
void join(GstBuffer* to, std::size_t offset, std::span<GstBuffer* const> parts);

}  // namespace cudachunk::python

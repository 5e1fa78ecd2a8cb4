// What the files share that implement plugins/memory/foreign.hpp for stock nvcodec.
#pragma once

#include <span>

#include "plugins/memory/foreign.hpp"
#include "plugins/nvcodec/library.hpp"

namespace cudachunk::foreign {

using nvcodec::Library;
using nvcodec::Site;

/// The address at which `device` finds the frame: the host back end gets nvcodec's copy in host
/// memory. It stays valid for as long as the memory does.
[[nodiscard]] std::span<std::byte> locate(GstMemory* memory, GstMapFlags access,
                                          const Device& device);

/// `video` with the memory's offsets and strides.
/// @throws FormatError unless the memory holds such a frame.
[[nodiscard]] GstVideoInfo layout_in(GstMemory* memory, const GstVideoMeta* meta,
                                     const GstVideoInfo& video);

/// The context that the element, its neighbours or the application have, if any.
[[nodiscard]] ObjectPtr<GstObject> find_context(GstElement* element);

/// Whether every consumer that answered an allocation query did so through declare_needs().
[[nodiscard]] bool only_stages_answered(GstQuery* query);

}  // namespace cudachunk::foreign

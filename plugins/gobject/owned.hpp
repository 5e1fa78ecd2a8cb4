// Move-only owners of GLib and GStreamer references.
#pragma once

#include <gst/gst.h>

#include "kernels/owned.hpp"

namespace cudachunk {

template <class T>
using ObjectPtr = Owned<T, gst_object_unref>;

inline void unmap_memory(GstMapInfo* map) { gst_memory_unmap(map->memory, map); }

using BufferPtr = Owned<GstBuffer, gst_buffer_unref>;
using CapsPtr = Owned<GstCaps, gst_caps_unref>;
using ContextPtr = Owned<GstContext, gst_context_unref>;
using ErrorPtr = Owned<GError, g_error_free>;
using EventPtr = Owned<GstEvent, gst_event_unref>;
using MapPtr = Owned<GstMapInfo, unmap_memory>;  ///< Owns the map, not the structure.
using MemoryPtr = Owned<GstMemory, gst_memory_unref>;
using MiniObjectPtr = Owned<GstMiniObject, gst_mini_object_unref>;
using QueryPtr = Owned<GstQuery, gst_query_unref>;
using StringPtr = Owned<gchar, g_free>;
using StructurePtr = Owned<GstStructure, gst_structure_free>;

/// A further reference to a GstObject, or null for null.
template <class T>
[[nodiscard]] ObjectPtr<T> share(T* object) {
  return ObjectPtr<T>{object != nullptr ? static_cast<T*>(gst_object_ref(object)) : nullptr};
}

}  // namespace cudachunk

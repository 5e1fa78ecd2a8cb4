#include "plugins/upload/upload_caps.hpp"

#include "plugins/core/caps.hpp"
#include "plugins/core/error.hpp"
#include "plugins/core/format.hpp"

namespace cudachunk {
namespace {

bool mentions(const GstCaps* caps, const char* media) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (gst_structure_has_name(gst_caps_get_structure(caps, i), media)) return true;
  }
  return false;
}

void propose_pool(GstQuery* query, GstCaps* caps, GstAllocator* allocator) {
  const Format format = parse_format(caps);
  // Given a pool of buffers smaller than its blocksize, filesrc writes past their end.
  if (!is_framed(format) || unit_bytes(format) > G_MAXUINT) return;
  const auto size = static_cast<guint>(unit_bytes(format));
  const ObjectPtr<GstBufferPool> pool{std::holds_alternative<GstVideoInfo>(format)
                                          ? gst_video_buffer_pool_new()
                                          : gst_buffer_pool_new()};
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
  gst_buffer_pool_config_set_allocator(config, allocator, nullptr);
  if (gst_buffer_pool_set_config(pool.get(), config)) {
    gst_query_add_allocation_pool(query, pool.get(), size, 0, 0);
  }
}

}  // namespace

bool is_untyped(const GstCaps* caps) { return mentions(caps, kUntypedMedia); }

CapsPtr upload_output_caps(const GstCaps* input) {
  CapsPtr caps{gst_caps_copy(input)};
  if (is_untyped(input)) gst_caps_append(caps.get(), gst_caps_new_empty_simple(kTensorMedia));
  return move_to_memory(caps.get(), kSystemFeature, kChunkFeature);
}

CapsPtr upload_input_caps(const GstCaps* output) {
  CapsPtr caps = move_to_memory(output, kChunkFeature, kSystemFeature);
  if (mentions(caps.get(), kTensorMedia)) {
    gst_caps_append(caps.get(), gst_caps_new_empty_simple(kUntypedMedia));
  }
  return caps;
}

void propose_pinned(GstQuery* query, GstAllocator* allocator) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  gst_query_add_allocation_param(query, allocator, nullptr);
  if (caps == nullptr || !gst_caps_is_fixed(caps) || is_untyped(caps)) return;
  if (mentions(caps, kVideoMedia)) {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  }
  propose_pool(query, caps, allocator);
}

}  // namespace cudachunk

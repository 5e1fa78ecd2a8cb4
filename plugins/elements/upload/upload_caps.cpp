#include "plugins/elements/upload/upload_caps.hpp"

#include <span>
#include <string>

#include "plugins/format/caps.hpp"
#include "plugins/format/format.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/foreign.hpp"

namespace cudachunk {
namespace {

CapsPtr caps_of_type(SampleType type) {
  CapsPtr caps{gst_caps_new_empty()};
  for (const char* media : {kUntypedMedia, kTensorMedia, kNnstreamerMedia})
    gst_caps_append(caps.get(), gst_caps_new_empty_simple(media));
  const auto add = [&](const char* media, const char* format, GstCapsFeatures* features) {
    gst_caps_append_structure_full(
        caps.get(), gst_structure_new(media, "format", G_TYPE_STRING, format, nullptr), features);
  };
  guint count = 0;
  const GstAudioFormat* audio = gst_audio_formats_raw(&count);
  for (const GstAudioFormat format : std::span{audio, count}) {
    if (sample_type(GstAudioInfo{.finfo = gst_audio_format_get_info(format)}) == type)
      add(kAudioMedia, gst_audio_format_to_string(format), nullptr);
  }
  const GstVideoFormat* video = gst_video_formats_raw(&count);
  for (const GstVideoFormat format : std::span{video, count}) {
    if (sample_type(GstVideoInfo{.finfo = gst_video_format_get_info(format)}) == type)
      add(kVideoMedia, gst_video_format_to_string(format), gst_caps_features_new_any());
  }
  return caps;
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

CapsPtr upload_sink_caps() {
  return union_of(foreign::preferred_caps(), to_system_caps(upload_src_caps().get()),
                  foreign::frame_caps(has_plain_planes),
                  media_caps(kChunkFeature, has_plain_planes),
                  video_caps(kGlFeature, has_plain_planes));
}

CapsPtr upload_src_caps() {
  return union_of(media_caps(kChunkFeature, has_plain_planes),
                  foreign::frame_caps(has_plain_planes),
                  video_caps(kSystemFeature, has_plain_planes));
}

CapsPtr across_upload(GstPadDirection direction, GstCaps* caps) {
  return union_of(direction == GST_PAD_SINK ? to_device_caps(caps) : to_system_caps(caps),
                  follow_routes({{kCudaFeature, kCudaFeature},
                                 {kCudaFeature, kChunkFeature},
                                 {kChunkFeature, kChunkFeature},
                                 {kSystemFeature, kCudaFeature},
                                 {kSystemFeature, kSystemFeature},
                                 {kGlFeature, kChunkFeature},
                                 {kGlFeature, kCudaFeature}},
                                direction, caps),
                  move_to_memory(caps, kChunkFeature, kChunkFeature));
}

bool is_untyped(const GstCaps* caps) { return mentions(caps, kUntypedMedia); }

void prefer_sample_type(GstQuery* query, SampleType type) {
  GstCaps* filter = nullptr;
  GstCaps* result = nullptr;
  gst_query_parse_caps(query, &filter);
  gst_query_parse_caps_result(query, &result);
  if (filter == nullptr || gst_caps_is_any(filter)) return;
  const CapsPtr narrowed{
      gst_caps_intersect_full(result, caps_of_type(type).get(), GST_CAPS_INTERSECT_FIRST)};
  if (!gst_caps_is_empty(narrowed.get())) gst_query_set_caps_result(query, narrowed.get());
}

void propose_pinned(GstQuery* query, GstAllocator* allocator) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  const bool typed = caps != nullptr && gst_caps_is_fixed(caps) && !is_untyped(caps);
  if (typed && mentions(caps, kVideoMedia)) {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  }
  if (typed && !is_in(caps, kSystemFeature)) return;
  log_info("Proposing pinned memory, which spares the source's large buffers a copy");
  gst_query_add_allocation_param(query, allocator, nullptr);
  if (typed) propose_pool(query, caps, allocator);
}

}  // namespace cudachunk

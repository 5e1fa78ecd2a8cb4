#include "plugins/elements/upload/upload_caps.hpp"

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
  CapsPtr audio =
      audio_caps([&](const auto& format) { return sample_type(format) == part_of(type); });
  if (part_of(type) != type)
    gst_caps_set_simple(audio.get(), "channels", G_TYPE_INT, 2, "layout", G_TYPE_STRING,
                        "interleaved", nullptr);
  CapsPtr video = video_caps(kSystemFeature, [&](const auto& format) {
    return sample_type(GstVideoInfo{.finfo = &format}) == type;
  });
  gst_caps_set_features_simple(video.get(), gst_caps_features_new_any());
  return union_of(std::move(caps), std::move(audio), std::move(video));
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

CapsPtr plain_sink_caps() {
  return union_of(foreign::preferred_caps(), to_system_caps(upload_src_caps().get()),
                  foreign::frame_caps(has_plain_planes),
                  media_caps(kChunkFeature, has_plain_planes),
                  video_caps(kGlFeature, has_plain_planes));
}

// Some input becomes a tensor whose caps do not follow from its own. Intake decides which.
CapsPtr across_reshaping(GstPadDirection direction, GstCaps* caps, const UploadSettings& settings) {
  CapsPtr from{gst_caps_new_empty_simple(kBayerMedia)};
  if (const auto type = parse_sample_type(settings.type); type && part_of(*type) != type)
    gst_caps_append(from.get(), gst_caps_new_empty_simple(kAudioMedia));
  if (!settings.dims.empty()) gst_caps_append(from.get(), gst_caps_new_empty_simple(kTensorMedia));
  if (settings.rate != 0) {
    for (const char* media : {kTensorMedia, kNnstreamerMedia})
      gst_caps_append(from.get(), gst_caps_new_empty_simple(media));
  }
  return across_conversion(direction, caps, std::move(from), device_tensor_caps());
}

}  // namespace

CapsPtr upload_sink_caps() {
  return union_of(plain_sink_caps(), CapsPtr{gst_caps_new_empty_simple(kBayerMedia)});
}

CapsPtr upload_src_caps() {
  return union_of(media_caps(kChunkFeature, has_plain_planes),
                  foreign::frame_caps(has_plain_planes),
                  video_caps(kSystemFeature, has_plain_planes));
}

CapsPtr across_upload(GstPadDirection direction, GstCaps* caps, const UploadSettings& settings) {
  return union_of(direction == GST_PAD_SINK ? to_device_caps(caps) : to_system_caps(caps),
                  follow_routes({{kCudaFeature, kCudaFeature},
                                 {kCudaFeature, kChunkFeature},
                                 {kChunkFeature, kChunkFeature},
                                 {kSystemFeature, kCudaFeature},
                                 {kSystemFeature, kSystemFeature},
                                 {kGlFeature, kChunkFeature},
                                 {kGlFeature, kCudaFeature}},
                                direction, caps),
                  move_to_memory(caps, kChunkFeature, kChunkFeature),
                  across_reshaping(direction, caps, settings));
}

bool is_untyped(const GstCaps* caps) { return mentions(caps, kUntypedMedia); }

CapsPtr preferred_upload_caps(const UploadSettings& settings) {
  const auto type = parse_sample_type(settings.type);
  return type ? caps_of_type(*type) : plain_sink_caps();
}

void propose_pinned(GstQuery* query, GstAllocator* allocator) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  const bool typed = is_raw(caps);
  if (caps != nullptr && (mentions(caps, kVideoMedia) || mentions(caps, kBayerMedia))) {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  }
  if (typed && !is_in(caps, kSystemFeature)) return;
  log_info("Proposing pinned memory, which spares the source's large buffers a copy");
  gst_query_add_allocation_param(query, allocator, nullptr);
  if (typed) propose_pool(query, caps, allocator);
}

}  // namespace cudachunk

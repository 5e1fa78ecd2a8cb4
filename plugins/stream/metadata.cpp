#include "plugins/stream/metadata.hpp"

#include <gst/audio/audio.h>

namespace cudachunk {
namespace {

bool is_layout(GType api) {
  return api == GST_VIDEO_META_API_TYPE || api == GST_AUDIO_META_API_TYPE;
}

bool is_content(GType api) {
  static const GQuark memory = g_quark_from_static_string(GST_META_TAG_MEMORY_STR);
  static const GQuark reference = g_quark_from_static_string(GST_META_TAG_MEMORY_REFERENCE_STR);
  return !is_layout(api) && !gst_meta_api_type_has_tag(api, memory) &&
         !gst_meta_api_type_has_tag(api, reference);
}

void copy_metas(GstBuffer* from, GstBuffer* to, bool (*wanted)(GType)) {
  static const GQuark copy = g_quark_from_static_string("gst-copy");
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(from, &state)) {
    if (!wanted(meta->info->api) || meta->info->transform_func == nullptr) continue;
    GstMetaTransformCopy whole{.region = FALSE, .offset = 0, .size = static_cast<gsize>(-1)};
    meta->info->transform_func(to, meta, from, copy, &whole);
  }
}

}  // namespace

bool has_content_metas(GstBuffer* buffer) {
  gpointer state = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta(buffer, &state)) {
    if (is_content(meta->info->api)) return true;
  }
  return false;
}

void copy_content_metas(GstBuffer* from, GstBuffer* to) { copy_metas(from, to, is_content); }

BufferPtr metadata_of(GstBuffer* from) {
  BufferPtr buffer{gst_buffer_new()};
  constexpr auto kParts =
      static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS);
  gst_buffer_copy_into(buffer.get(), from, kParts, 0, static_cast<gsize>(-1));
  copy_content_metas(from, buffer.get());
  return buffer;
}

BufferPtr with_memory(GstBuffer* from, MemoryPtr memory) {
  BufferPtr buffer = metadata_of(from);
  gst_buffer_append_memory(buffer.get(), memory.release());
  copy_metas(from, buffer.get(), is_layout);  // The audio meta checks itself against the memory.
  return buffer;
}

BufferPtr with_frame(GstBuffer* from, MemoryPtr memory, GstVideoInfo layout) {
  BufferPtr buffer = metadata_of(from);
  gst_buffer_append_memory(buffer.get(), memory.release());
  const GstVideoMeta* earlier = gst_buffer_get_video_meta(from);
  gst_buffer_add_video_meta_full(buffer.get(),
                                 earlier != nullptr ? earlier->flags : GST_VIDEO_FRAME_FLAG_NONE,
                                 layout.finfo->format, layout.width, layout.height,
                                 layout.finfo->n_planes, layout.offset, layout.stride);
  return buffer;
}

bool outlasts_flush(GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  return GST_EVENT_IS_STICKY(event) && type != GST_EVENT_SEGMENT && type != GST_EVENT_EOS &&
         type != GST_EVENT_STREAM_GROUP_DONE;
}

bool ends_run(GstEvent* event) {
  const GstEventType type = GST_EVENT_TYPE(event);
  return type == GST_EVENT_EOS || type == GST_EVENT_SEGMENT || type == GST_EVENT_SEGMENT_DONE ||
         type == GST_EVENT_STREAM_START || type == GST_EVENT_STREAM_GROUP_DONE;
}

void add_layout_meta(GstBuffer* chunk, const Format& format) {
  if (!is_planar_audio(format)) return;
  const auto& audio = std::get<GstAudioInfo>(format);
  gst_buffer_add_audio_meta(chunk, &audio, gst_buffer_get_size(chunk) / audio.bpf, nullptr);
}

}  // namespace cudachunk

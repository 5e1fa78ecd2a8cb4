#include "plugins/elements/download/gl_output.hpp"

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

ObjectPtr<GstPad> new_pad(GstPadDirection direction) {
  ObjectPtr<GstPad> pad{GST_PAD(gst_object_ref_sink(gst_pad_new(nullptr, direction)))};
  gst_pad_set_active(pad.get(), TRUE);
  return pad;
}

ObjectPtr<GstPad> pad_of(GstElement* element, const char* name) {
  return ObjectPtr<GstPad>{gst_element_get_static_pad(element, name)};
}

// On the stage's bus, its requests for a display reach the bins and the application.
void join_pipeline(GstElement* element, GstElement* stage) {
  gst_element_set_bus(element, ObjectPtr<GstBus>{gst_element_get_bus(stage)}.get());
  GList* contexts = gst_element_get_contexts(stage);
  for (const GList* at = contexts; at != nullptr; at = at->next) {
    gst_element_set_context(element, GST_CONTEXT(at->data));
  }
  g_list_free_full(contexts, [](gpointer context) { gst_context_unref(GST_CONTEXT(context)); });
}

}  // namespace

GlOutput::GlOutput(GstPad* src_pad, GstCaps* caps)
    : src_pad_{src_pad},
      caps_{gst_caps_ref(caps)},
      feed_{new_pad(GST_PAD_SRC)},
      tap_{new_pad(GST_PAD_SINK)} {
  GstElement* element = gst_element_factory_make("glupload", nullptr);
  if (element == nullptr) {
    throw FormatError{
        "memory:GLMemory needs the element glupload. Install GStreamer's OpenGL plugin."};
  }
  uploader_.reset(GST_ELEMENT(gst_object_ref_sink(element)));
  connect_tap();
  join_pipeline(element, GST_PAD_PARENT(src_pad));
  gst_pad_link_full(feed_.get(), pad_of(element, "sink").get(), GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_link_full(pad_of(element, "src").get(), tap_.get(), GST_PAD_LINK_CHECK_NOTHING);
  if (gst_element_set_state(element, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    throw FormatError{"memory:GLMemory cannot be made, because OpenGL does not start."};
  }

  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  const CapsPtr input = follow_routes({{kSystemFeature, kGlFeature}}, GST_PAD_SRC, caps);
  gst_pad_push_event(feed_.get(), gst_event_new_stream_start("gl"));
  gst_pad_push_event(feed_.get(), gst_event_new_caps(input.get()));
  gst_pad_push_event(feed_.get(), gst_event_new_segment(&segment));
}

// Those that stock's cudadownload gives. The OpenGL plugin cannot be asked while ours is scanned.
bool GlOutput::makes(const GstVideoFormatInfo& format) {
  return is_among(format,
                  "RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx RGB10A2_LE BGR10A2_LE RGBP BGRP GBR GBRA "
                  "I420 YV12 NV12 NV21 Y444 YUY2 UYVY VUYA P010_10LE P012_LE P016_LE");
}

void GlOutput::shut_down(GstElement* element) {
  gst_element_set_bus(element, nullptr);
  gst_element_set_state(element, GST_STATE_NULL);
  gst_object_unref(element);
}

GlOutput& GlOutput::of(GstPad* tap) {
  return *static_cast<GlOutput*>(gst_pad_get_element_private(tap));
}

// The stage pushes its own events. Of glupload's side only the buffers and questions matter.
void GlOutput::connect_tap() {
  const GstPadChainFunction on_buffer = [](GstPad* tap, GstObject*, GstBuffer* buffer) {
    of(tap).result_.reset(buffer);
    return GST_FLOW_OK;
  };
  const GstPadEventFunction on_event = [](GstPad*, GstObject*, GstEvent* event) -> gboolean {
    gst_event_unref(event);
    return TRUE;
  };
  const GstPadQueryFunction on_query = [](GstPad* tap, GstObject* parent,
                                          GstQuery* query) -> gboolean {
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
      return gst_pad_query_default(tap, parent, query);
    }
    if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return gst_pad_peer_query(of(tap).src_pad_, query);
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    GstCaps* caps = of(tap).caps_.get();
    gst_query_set_caps_result(
        query, filter != nullptr ? CapsPtr{gst_caps_intersect(caps, filter)}.get() : caps);
    return TRUE;
  };
  gst_pad_set_element_private(tap_.get(), this);
  gst_pad_set_chain_function(tap_.get(), on_buffer);
  gst_pad_set_event_function(tap_.get(), on_event);
  gst_pad_set_query_function(tap_.get(), on_query);
}

BufferPtr GlOutput::convert(BufferPtr frame) {
  if (gst_pad_push(feed_.get(), frame.release()) != GST_FLOW_OK || !result_) {
    throw FormatError{"OpenGL does not take frames of " + to_string(caps_.get()) + "."};
  }
  return std::move(result_);
}

}  // namespace cudachunk

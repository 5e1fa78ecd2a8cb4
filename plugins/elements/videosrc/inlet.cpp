#include "plugins/elements/videosrc/inlet.hpp"

#include <cstring>

namespace cudachunk {
namespace {

// Stock elements often keep the cause in the details, after a line that locates the code.
std::string text_of(GstMessage* message) {
  GError* raw_error = nullptr;
  gchar* raw_details = nullptr;
  gst_message_parse_error(message, &raw_error, &raw_details);
  const ErrorPtr error{raw_error};
  const StringPtr details{raw_details};
  const char* cause = details ? std::strchr(details.get(), '\n') : nullptr;
  return error->message + (cause != nullptr ? std::string{" ("} + (cause + 1) + ")" : "");
}

}  // namespace

Inlet::Inlet(GstPad* source, Handlers handlers)
    : handlers_{std::move(handlers)},
      pad_{GST_PAD(gst_object_ref_sink(gst_pad_new("inlet", GST_PAD_SINK)))} {
  const GstPadChainFunction on_buffer = [](GstPad* pad, GstObject*, GstBuffer* buffer) {
    try {
      return of(pad).handlers_.buffer(BufferPtr{buffer});
    } catch (const std::exception& error) {
      of(pad).handlers_.failure(error.what());
      return GST_FLOW_EOS;
    }
  };
  const GstPadEventFunction on_event = [](GstPad* pad, GstObject*, GstEvent* event) -> gboolean {
    try {
      of(pad).handlers_.event(EventPtr{event});
    } catch (const std::exception& error) {
      of(pad).handlers_.failure(error.what());
    }
    return TRUE;
  };
  const GstPadQueryFunction on_query = [](GstPad* pad, GstObject*, GstQuery* query) -> gboolean {
    const auto& answer = of(pad).handlers_.query;
    return answer ? answer(query) : gst_pad_query_default(pad, nullptr, query) != FALSE;
  };
  gst_pad_set_element_private(pad(), this);
  gst_pad_set_chain_function(pad(), on_buffer);
  gst_pad_set_event_function(pad(), on_event);
  gst_pad_set_query_function(pad(), on_query);
  GST_PAD_SET_ACCEPT_TEMPLATE(pad());
  gst_pad_set_active(pad(), TRUE);
  gst_pad_link_full(source, pad(), GST_PAD_LINK_CHECK_NOTHING);
}

Inlet::~Inlet() {
  if (const ObjectPtr<GstPad> source{gst_pad_get_peer(pad())}) gst_pad_unlink(source.get(), pad());
  gst_pad_set_active(pad(), FALSE);
}

void catch_errors(GstBus* bus, std::function<void(const std::string&)> report) {
  using Report = decltype(report);
  const GstBusSyncHandler handler = [](GstBus*, GstMessage* message, gpointer to) {
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
      (*static_cast<Report*>(to))(text_of(message));
    gst_message_unref(message);
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(bus, handler, new Report{std::move(report)},
                           [](gpointer done) { delete static_cast<Report*>(done); });
}

}  // namespace cudachunk

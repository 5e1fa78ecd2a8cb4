#include "plugins/stream/bus_watch.hpp"

#include "plugins/stream/neighbours.hpp"

namespace cudachunk {

BusWatch::BusWatch(GstElement* element, GstMessageType type, Handler handler)
    : bus_{gst_element_get_bus(pipeline_of(element).get())} {
  if (!bus_) return;
  gst_bus_enable_sync_message_emission(bus_.get());
  const auto call = +[](GstBus*, GstMessage* message, Handler* own) { (*own)(message); };
  const std::string signal = std::string{"sync-message::"} + gst_message_type_get_name(type);
  connection_ = g_signal_connect_data(
      bus_.get(), signal.c_str(), G_CALLBACK(call), new Handler{std::move(handler)},
      [](gpointer own, GClosure*) { delete static_cast<Handler*>(own); }, GConnectFlags{});
}

BusWatch::~BusWatch() {
  if (!bus_) return;
  g_signal_handler_disconnect(bus_.get(), connection_);
  gst_bus_disable_sync_message_emission(bus_.get());
}

}  // namespace cudachunk

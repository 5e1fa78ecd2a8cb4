#include "plugins/elements/filesink/error_watch.hpp"

#include "plugins/stream/neighbours.hpp"

namespace cudachunk {

ErrorWatch::ErrorWatch(GstElement* element)
    : element_{element}, bus_{gst_element_get_bus(pipeline_of(element).get())} {
  if (!bus_) return;
  gst_bus_enable_sync_message_emission(bus_.get());
  const auto note = +[](GstBus*, GstMessage*, gpointer seen) { **static_cast<Flag*>(seen) = true; };
  handler_ = g_signal_connect_data(
      bus_.get(), "sync-message::error", G_CALLBACK(note), new Flag{seen_},
      [](gpointer seen, GClosure*) { delete static_cast<Flag*>(seen); }, GConnectFlags{});
}

ErrorWatch::~ErrorWatch() {
  if (!bus_) return;
  g_signal_handler_disconnect(bus_.get(), handler_);
  gst_bus_disable_sync_message_emission(bus_.get());
}

// An application's sync handler can drop a message before the signal. The pipeline notes the error
// even then, though only until its next change of state.
bool ErrorWatch::saw_error() const {
  const auto pipeline = pipeline_of(element_);
  GST_OBJECT_LOCK(pipeline.get());
  const bool failed = GST_STATE_RETURN(pipeline.get()) == GST_STATE_CHANGE_FAILURE;
  GST_OBJECT_UNLOCK(pipeline.get());
  return failed || *seen_;
}

}  // namespace cudachunk

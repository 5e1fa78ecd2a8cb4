#include "plugins/stream/launch.hpp"

#include <atomic>

#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

// Runs in the main loop. One that was told to quit may still finish an iteration, but begins no
// other.
gboolean on_idle(GstElement* pipeline) {
  static int iterations = 0;
  if (++iterations < 2) return G_SOURCE_CONTINUE;
  GST_ELEMENT_ERROR(pipeline, CORE, FAILED, ("Stopping because of the error above."), (nullptr));
  return G_SOURCE_REMOVE;
}

// Runs on the thread that posts, after the program's own handler. The closure holds no reference,
// so the pipeline is freed as usual.
void on_error(GstBus* /*bus*/, GstMessage* /*error*/, GstElement* pipeline) {
  static std::atomic_flag seen;  // One fault often posts several errors.
  if (seen.test_and_set()) return;
  const Owned<GSource, g_source_unref> idle{g_idle_source_new()};
  g_source_set_closure(idle.get(), g_cclosure_new_object(G_CALLBACK(on_idle), G_OBJECT(pipeline)));
  g_source_attach(idle.get(), nullptr);
}

}  // namespace

bool is_gst_launch() {
  const char* name = g_get_prgname();
  return name != nullptr && g_str_has_prefix(name, "gst-launch");
}

void end_gst_launch_on_error(GstElement* element) {
  static std::atomic_flag watching;  // The program has one pipeline.
  if (!is_gst_launch()) return;
  const auto pipeline = pipeline_of(element);
  const ObjectPtr<GstBus> bus{gst_element_get_bus(pipeline.get())};
  if (!bus || watching.test_and_set()) return;
  gst_bus_enable_sync_message_emission(bus.get());
  g_signal_connect_object(bus.get(), "sync-message::error", G_CALLBACK(on_error), pipeline.get(),
                          GConnectFlags{});
}

}  // namespace cudachunk

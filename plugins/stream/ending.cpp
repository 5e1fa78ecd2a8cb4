#include "plugins/stream/ending.hpp"

#include <gst/base/gstbasesink.h>

#include <condition_variable>
#include <mutex>

#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

constexpr auto kBeforeError = static_cast<GstQueryType>(
    GST_QUERY_MAKE_TYPE(253, GST_QUERY_TYPE_DOWNSTREAM | GST_QUERY_TYPE_SERIALIZED));

// Returns whether the element is, or contains, a sink that has not ended. A sink sets its flag
// before it posts EOS, so under the bin's lock a message without the flag is from before a flush.
// NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the bins do.
bool remove_stale_eos(gpointer element) {
  if (GST_IS_BASE_SINK(element)) return GST_BASE_SINK(element)->eos == FALSE;
  if (!GST_IS_BIN(element)) return false;
  GstBin* bin = GST_BIN(element);
  const GCompareFunc find_eos = [](gconstpointer message, gconstpointer source) -> gint {
    return GST_MESSAGE_TYPE(message) != GST_MESSAGE_EOS || GST_MESSAGE_SRC(message) != source;
  };
  bool running = false;
  GST_OBJECT_LOCK(bin);
  for (const GList* child = bin->children; child != nullptr; child = child->next) {
    if (!remove_stale_eos(child->data)) continue;
    running = true;
    if (GList* stale = g_list_find_custom(bin->messages, child->data, find_eos)) {
      gst_message_unref(GST_MESSAGE(stale->data));
      bin->messages = g_list_delete_link(bin->messages, stale);
    }
  }
  GST_OBJECT_UNLOCK(bin);
  return running;
}

}  // namespace

void forget_stale_eos(GstElement* element) { remove_stale_eos(pipeline_of(element).get()); }

// A tee passes a query on only until one branch answers it. So the drain query follows one that
// waits its turn everywhere in the same way, but that nobody answers.
void drain_every_branch(GstPad* src_pad) {
  gst_pad_peer_query(
      src_pad,
      QueryPtr{gst_query_new_custom(kBeforeError, gst_structure_new_empty("cudachunk-drain"))}
          .get());
  gst_pad_peer_query(src_pad, QueryPtr{gst_query_new_drain()}.get());
}

bool precedes_error(GstQuery* query) { return GST_QUERY_TYPE(query) == kBeforeError; }

std::jthread watch_for_stall(GstElement* element, std::function<void()> give_up) {
  return std::jthread{[element, give_up = std::move(give_up)](const std::stop_token& stop) {
    constexpr auto kStep = 100ms;
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any stopped;
    for (auto prerolling = 0ms, playing = 0ms; prerolling < 2s && playing < 10s;) {
      if (stopped.wait_for(lock, stop, kStep, [&] { return stop.stop_requested(); })) return;
      GstState state{};
      if (gst_element_get_state(pipeline_of(element).get(), &state, nullptr, 0) ==
          GST_STATE_CHANGE_ASYNC) {
        prerolling += kStep;
      } else if (state == GST_STATE_PLAYING) {
        playing += kStep;
      }
    }
    give_up();
  }};
}

void repeat_playing(GstElement* sink) {
  const auto pipeline = pipeline_of(sink);
  GstState state{};
  if (gst_element_get_state(pipeline.get(), &state, nullptr, 0) != GST_STATE_CHANGE_SUCCESS ||
      state != GST_STATE_PLAYING)
    return;
  gst_element_post_message(pipeline.get(),
                           gst_message_new_state_changed(GST_OBJECT(pipeline.get()), state, state,
                                                         GST_STATE_VOID_PENDING));
}

}  // namespace cudachunk

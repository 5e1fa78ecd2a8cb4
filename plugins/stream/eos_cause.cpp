#include "plugins/stream/eos_cause.hpp"

#include <algorithm>
#include <thread>

#include "plugins/stream/launch.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

using namespace std::chrono_literals;

// A source gives its own EOS the number of its segment, and passes the application's on as it came.
bool was_told_to_end(const ObjectPtr<GstPad>& source) {
  const EventPtr segment{gst_pad_get_sticky_event(source.get(), GST_EVENT_SEGMENT, 0)};
  const EventPtr end{gst_pad_get_sticky_event(source.get(), GST_EVENT_EOS, 0)};
  return segment && end && gst_event_get_seqnum(segment.get()) != gst_event_get_seqnum(end.get());
}

bool is_running(const ObjectPtr<GstPad>& source) {
  return GST_PAD_MODE(source.get()) == GST_PAD_MODE_PUSH &&
         !EventPtr{gst_pad_get_sticky_event(source.get(), GST_EVENT_EOS, 0)};
}

bool has_no_length(const ObjectPtr<GstPad>& source) {
  gint64 bytes = -1;
  return !gst_pad_query_duration(source.get(), GST_FORMAT_BYTES, &bytes) || bytes < 0;
}

}  // namespace

EosCause::EosCause(GstElement* element)
    : element_{element},
      errors_{element, GST_MESSAGE_ERROR, [seen = seen_](GstMessage*) { seen->error = true; }},
      interrupts_{element, GST_MESSAGE_APPLICATION, [seen = seen_](GstMessage* message) {
                    if (gst_message_has_name(message, "GstLaunchInterrupt")) seen->interrupt = true;
                  }} {}

// An application's sync handler can drop a message before the signal. The pipeline notes the error
// even then, though only until its next change of state.
bool EosCause::is_error() const {
  const auto pipeline = pipeline_of(element_);
  GST_OBJECT_LOCK(pipeline.get());
  const bool failed = GST_STATE_RETURN(pipeline.get()) == GST_STATE_CHANGE_FAILURE;
  GST_OBJECT_UNLOCK(pipeline.get());
  return failed || seen_->error;
}

bool EosCause::is_application() const {
  const auto sources = sources_of(element_);
  if (sources.empty() || is_error()) return false;
  // If the sources still run, it was sent into one branch.
  if (std::ranges::any_of(sources, was_told_to_end) || std::ranges::all_of(sources, is_running))
    return true;
  // Ctrl-C also ends the program that writes to a pipe, often before gst-launch-1.0 has noticed it.
  const bool may_race = is_gst_launch() && std::ranges::any_of(sources, has_no_length);
  for (auto waited = 0ms; may_race && !seen_->interrupt && waited < 500ms; waited += 5ms)
    std::this_thread::sleep_for(5ms);
  return seen_->interrupt;
}

}  // namespace cudachunk

#include "plugins/stage/stage.hpp"

#include <optional>
#include <utility>

#include "plugins/format/caps.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

GstPad* new_pad(GstElement* element, const char* name) {
  GstPadTemplate* model = gst_element_get_pad_template(element, name);
  return model != nullptr ? gst_pad_new_from_template(model, name) : nullptr;
}

void post_progress(GstElement* element, const Progress::Report& report) {
  GstStructure* fields =
      gst_structure_new("cudachunk-progress", "index", G_TYPE_UINT64, report.index, "bytes",
                        G_TYPE_UINT64, report.bytes, "gpu-time", G_TYPE_UINT64,
                        static_cast<guint64>(report.gpu_time.count()), nullptr);
  gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), fields));
}

}  // namespace

Stage::Stage(GstElement* element, Task task)
    : element_{element},
      sink_pad_{new_pad(element, "sink")},
      src_pad_{new_pad(element, "src")},
      task_{task},
      progress_{std::make_shared<Progress>(std::bind_front(post_progress, element))} {
  for (GstPad* pad : {sink_pad_, src_pad_}) {
    if (pad != nullptr) add_pad(pad);
  }
}

void Stage::add_pad(GstPad* pad) {
  const GstPadChainFunction on_buffer = [](GstPad* to, GstObject* parent, GstBuffer* buffer) {
    Stage& self = of(parent);
    return self.guarded(GST_FLOW_ERROR, [&] { return self.receive(to, BufferPtr{buffer}); });
  };
  const GstPadEventFunction on_event = [](GstPad* to, GstObject* parent, GstEvent* event) {
    Stage& self = of(parent);
    return self.guarded(FALSE, [&]() -> gboolean { return self.receive(to, EventPtr{event}); });
  };
  const GstPadQueryFunction on_query = [](GstPad* to, GstObject* parent,
                                          GstQuery* query) -> gboolean {
    // GStreamer lets queries into a stopped pad. A serialised one holds the stream lock, which
    // deactivation waits for, so the stage cannot stop once the query is past this check.
    if (GST_QUERY_IS_SERIALIZED(query) && !gst_pad_is_active(to)) return FALSE;
    Stage& self = of(parent);
    return self.guarded(FALSE, [&]() -> gboolean {
      if (GST_PAD_IS_SINK(to)) self.refusal_.note(to, query);
      return self.query(to, query);
    });
  };
  const GstPadActivateModeFunction on_activate = [](GstPad*, GstObject* parent, GstPadMode mode,
                                                    gboolean active) -> gboolean {
    return mode == GST_PAD_MODE_PUSH && of(parent).activate(active != FALSE);
  };
  if (GST_PAD_IS_SINK(pad)) {
    // As in GstBaseTransform, caps may lack a field that downstream lists, such as the frame rate.
    GST_PAD_SET_ACCEPT_INTERSECT(pad);
    gst_pad_set_chain_function(pad, on_buffer);
  } else {
    gst_pad_set_activatemode_function(pad, on_activate);
  }
  gst_pad_set_event_function(pad, on_event);
  gst_pad_set_query_function(pad, on_query);
  gst_element_add_pad(element_, pad);
}

// Life cycle

bool Stage::open() noexcept {
  failed_ = false;
  caps_refused_ = false;
  video_output_.reset();
  latency_ = 0;
  {
    const std::scoped_lock lock{lane_mutex_};
    closed_stats_ = {};
  }
  return guarded(false, [&] {
    refusal_.watch(element_);
    start();
    // The first stage does it, because it chooses the GPU.
    if (awaits_source(sink_pad_, g_type_parent(G_OBJECT_TYPE(element_)))) {
      foreign::offer_context_in_advance(element_, [this] { return open_device(); });
    }
    return true;
  });
}

void Stage::close() noexcept {
  if (const auto last = lane()) {
    last->finish();
    const std::scoped_lock lock{lane_mutex_};
    closed_stats_ = last->stats();
    lane_.reset();
  }
  stop();
  frame_writer_.reset();
}

// The source pad is the first to stop, so this frees the streaming thread as well.
bool Stage::activate(bool active) {
  {
    const std::scoped_lock lock{activation_mutex_};
    active_ = active;
  }
  if (active) {
    resume();
    return true;
  }
  halt();
  return gst_pad_stop_task(src_pad_) != FALSE;
}

void Stage::halt() noexcept {
  interrupt_.raise();
  wake();
}

void Stage::resume() {
  const std::scoped_lock lock{activation_mutex_};
  if (!active_) return;
  failed_ = false;
  flow_ = GST_FLOW_OK;
  flow_reported_ = false;
  interrupt_.clear();
  if (task_ == Task::kOwn) {
    gst_pad_start_task(
        src_pad_, [](gpointer self) { static_cast<Stage*>(self)->run_task(); }, this, nullptr);
  }
}

void Stage::run_task() noexcept {
  const bool go_on = guarded(false, [&] {
    iterate();
    return !interrupt_.raised();
  });
  if (!go_on) gst_pad_pause_task(src_pad_);
}

void Stage::fail() noexcept {
  {
    // The stage's other thread may meet the same fault. It must not return an error upstream
    // before the cause is on the bus, or the source's vague message would come first.
    const std::scoped_lock lock{failure_mutex_};
    if (!failed_) current_error().post(element_);
    failed_ = true;
  }
  halt();
}

// The lane

std::shared_ptr<Lane> Stage::lane() const {
  const std::scoped_lock lock{lane_mutex_};
  return lane_;
}

std::shared_ptr<Lane> Stage::open_lane(const std::shared_ptr<Device>& device, Engine engine) {
  const auto earlier = lane();
  if (earlier) earlier->finish();
  auto opened = std::make_shared<Lane>(device, track_owner_of(element_), engine, progress_,
                                       earlier ? earlier->stats() : Stats{}, stream_life());
  log_info("Running on a stream of its own on " + device->name());
  const std::scoped_lock lock{lane_mutex_};
  return lane_ = std::move(opened);
}

StructurePtr Stage::stats() noexcept {
  try {
    if (const auto current = lane()) current->retire();
  } catch (...) {
    log_current_exception("bring the statistics up to date");
  }
  const std::scoped_lock lock{lane_mutex_};
  const Stats totals = lane_ ? lane_->stats() : closed_stats_;
  return StructurePtr{gst_structure_new("stats", "backend", G_TYPE_STRING, totals.backend, "chunks",
                                        G_TYPE_UINT64, totals.chunks, "bytes", G_TYPE_UINT64,
                                        totals.bytes, "gpu-time", G_TYPE_UINT64,
                                        static_cast<guint64>(totals.gpu_time.count()), nullptr)};
}

// Data and events

// Applications stop at the first error, and what is in flight then is lost. So an error about
// the input or the settings waits until everything before it has reached the sink.
template <std::invocable Body>
auto Stage::in_order(std::invoke_result_t<Body> on_flush, Body body) {
  try {
    return body();
  } catch (const UserError&) {
    // The drain may never end, as when another sink waits for EOS in order to preroll.
    const std::jthread watch = watch_for_stall(element_, [this, error = std::current_exception()] {
      guarded(false, [&]() -> bool { std::rethrow_exception(error); });
    });
    end_early();
    drain();
    gst_element_foreach_src_pad(
        element_,
        [](GstElement*, GstPad* pad, gpointer) -> gboolean {
          drain_every_branch(pad);
          return TRUE;
        },
        nullptr);
    if (interrupt_.raised()) return on_flush;
    throw;
  }
}

bool Stage::is_last() const {
  return !may_lead_to(src_pad_, g_type_parent(G_OBJECT_TYPE(element_)));
}

void Stage::forget(GstFlowReturn flow) { flow_.compare_exchange_strong(flow, GST_FLOW_OK); }

bool Stage::receive(GstPad* pad, EventPtr event) {
  if (GST_PAD_IS_SINK(pad)) return take(std::move(event));
  // The end of a flush from downstream waits for the pad's stream lock, which the task holds.
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_START) {
    halt();
    gst_pad_pause_task(src_pad_);
  } else if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) {
    resume();
  }
  return gst_pad_event_default(pad, GST_OBJECT(element_), event.release()) != FALSE;
}

GstFlowReturn Stage::take(BufferPtr buffer) {
  if (interrupt_.raised()) return failed_ ? GST_FLOW_ERROR : GST_FLOW_FLUSHING;
  // A pad that was not linked may be by now, so that alone does not turn data away.
  GstFlowReturn flow = caps_refused_ ? GST_FLOW_NOT_NEGOTIATED : flow_.load();
  if (flow == GST_FLOW_OK || flow == GST_FLOW_NOT_LINKED) {
    flow = in_order(GST_FLOW_FLUSHING, [&] {
      follow_downstream();
      return chain(std::move(buffer));
    });
  }
  if (failed_) return GST_FLOW_ERROR;
  if (flow == GST_FLOW_OK) flow = flow_;
  flow_reported_ = flow != GST_FLOW_OK;
  return flow;
}

GstFlowReturn Stage::push(BufferPtr buffer) {
  const GstFlowReturn earlier = flow_;
  if (earlier != GST_FLOW_OK && earlier != GST_FLOW_NOT_LINKED) return earlier;
  const auto current = lane();  // Null while only empty buffers have come.
  std::optional<HostSpan> sinking;
  if (current && current->track().watched() && is_last()) {
    sinking.emplace(current->track(), Activity::kSink, gst_buffer_get_size(buffer.get()));
  }
  GST_CAT_LOG_OBJECT(log_category(), element_, "Pushing %" GST_PTR_FORMAT,
                     static_cast<void*>(buffer.get()));
  return flow_ = push_to_pads(std::move(buffer));
}

bool Stage::take(EventPtr event) {
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_FLUSH_START: {
      halt();
      const bool pushed = push_to_pads(std::move(event));
      gst_pad_pause_task(src_pad_);  // Returns when the task has come back from downstream.
      return pushed;
    }
    case GST_EVENT_FLUSH_STOP: {
      discard();
      const bool pushed = push_to_pads(std::move(event));
      forget_stale_eos(element_);
      resume();
      return pushed;
    }
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
    case GST_EVENT_EOS:
      // Upstream stopped in the middle because it was told to, so what is held is no error.
      // Downstream may want the next part, though it had enough of this one.
      if (flow_ != GST_FLOW_OK && !failed_ && drain() != GST_FLOW_FLUSHING) {
        discard();
        forget(GST_FLOW_EOS);
      }
      break;
    case GST_EVENT_CAPS:
      if (flow_reported_) forget(GST_FLOW_NOT_NEGOTIATED);
      break;
    default:
      break;
  }
  if (!GST_EVENT_IS_SERIALIZED(event.get())) {
    return push_to_pads(std::move(event));
  }
  // Refusing a sticky event would only add "not negotiated" to the error already posted.
  return failed_ || in_order(true, [&] { return stream_event(std::move(event)); });
}

bool Stage::stream_event(EventPtr event) {
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_CAPS) return send_event(std::move(event));
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event.get(), &caps);
  // A flush can cut the error short, and upstream will not offer these caps again.
  caps_refused_ = true;
  gst_pad_check_reconfigure(src_pad_);
  CapsPtr output = set_caps(caps);
  caps_refused_ = false;
  refusal_.forget();
  if (!output) return true;
  if (frame_writer_) frame_writer_->reconsider();
  GST_CAT_INFO_OBJECT(log_category(), element_,
                      "Negotiated %" GST_PTR_FORMAT " into %" GST_PTR_FORMAT,
                      static_cast<void*>(caps), static_cast<void*>(output.get()));
  EventPtr announcement{gst_event_new_caps(output.get())};
  input_caps_.reset(gst_caps_ref(caps));
  video_output_ = mentions(output.get(), kVideoMedia) ? std::move(output) : nullptr;
  return send_event(std::move(announcement));
}

// Only video can leave in several kinds of memory. Upstream sends no new caps if its own still do.
void Stage::follow_downstream() {
  if (!video_output_ || !gst_pad_check_reconfigure(src_pad_)) return;
  if (frame_writer_) frame_writer_->reconsider();
  const CapsPtr input{gst_caps_ref(input_caps_.get())};
  if (!first_taken(src_pad_, video_output_.get()) &&
      first_taken(src_pad_, transform_caps(GST_PAD_SINK, input.get()).get())) {
    stream_event(EventPtr{gst_event_new_caps(input.get())});
  }
}

bool Stage::push_event(EventPtr event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_EOS) {
    if (!may_end()) return true;
    before_eos();
  }
  if (type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) forget(GST_FLOW_EOS);
  // A flushing pad keeps sticky events for later, though it reports failure.
  const bool sticky = GST_EVENT_IS_STICKY(event.get());
  return push_to_pads(std::move(event)) || (sticky && interrupt_.raised());
}

bool Stage::may_end() {
  const auto current = lane();
  if ((current && !current->wait_until(0, interrupt_)) || interrupt_.raised()) return false;
  const GstFlowReturn flow = flow_;
  const bool refused = flow == GST_FLOW_NOT_LINKED || flow < GST_FLOW_EOS;
  // Upstream had finished before the last push failed, so nobody else may say so.
  if (refused && !flow_reported_) GST_ELEMENT_FLOW_ERROR(element_, flow);
  return flow >= GST_FLOW_EOS;
}

// Queries

bool Stage::query(GstPad* pad, GstQuery* query) {
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
      answer_caps_query(element_, query, pad, pad == sink_pad_ ? src_pad_ : sink_pad_,
                        std::bind_front(&Stage::transform_caps, this));
      if (pad == sink_pad_) narrow_answer(query, [this] { return preferred_caps(); });
      return true;
    case GST_QUERY_CONTEXT:
      return foreign::answer_context_query(pad, query, [this] { return open_device(); });
    case GST_QUERY_ALLOCATION:
      if (pad != sink_pad_) return false;
      return in_order(false, [&] {
        follow_downstream();
        return propose_allocation(query);
      });
    case GST_QUERY_LATENCY:
      if (!gst_pad_query_default(pad, GST_OBJECT(element_), query)) return false;
      if (pad == src_pad_) add_latency(query, latency_);
      return true;
    default:
      if (precedes_error(query)) end_early();
      if (pad == sink_pad_ && GST_QUERY_IS_SERIALIZED(query) && drain() == GST_FLOW_FLUSHING) {
        return false;
      }
      return gst_pad_query_default(pad, GST_OBJECT(element_), query) != FALSE;
  }
}

bool Stage::forward(GstQuery* query) {
  return drain() != GST_FLOW_FLUSHING && gst_pad_peer_query(src_pad_, query);
}

CapsPtr Stage::choose_output(const CapsPtr& options) const {
  CapsPtr taken = first_taken(src_pad_, options.get());
  if (gst_caps_get_size(options.get()) > 1) {
    GST_CAT_INFO_OBJECT(log_category(), element_, "Choosing the first %s of %" GST_PTR_FORMAT,
                        taken ? "that downstream takes" : "though downstream takes none",
                        static_cast<void*>(options.get()));
  }
  return taken ? std::move(taken) : CapsPtr{gst_caps_copy_nth(options.get(), 0)};
}

void Stage::set_latency(GstClockTime latency) {
  if (latency_.exchange(latency) == latency) return;
  log_info("Holding data back for up to " + std::to_string(latency) + " ns");
  if (gst_pad_is_active(src_pad_))
    gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

void Stage::set_writes_frames(bool writes) {
  if (!writes) frame_writer_.reset();
  if (writes && !frame_writer_) frame_writer_ = foreign::FrameWriter::make(src_pad_, interrupt_);
}

}  // namespace cudachunk

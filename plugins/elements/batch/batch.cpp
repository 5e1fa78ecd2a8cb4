#include <gst/base/gstaggregator.h>

#include <algorithm>
#include <map>
#include <utility>

#include "plugins/elements/batch/batcher.hpp"
#include "plugins/elements/batch/liveness.hpp"
#include "plugins/elements/tensor/tensor_settings.hpp"
#include "plugins/stage/derived_type.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stage/refusal.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

struct BatchSettings : TensorSettings {
  using Self = BatchSettings;

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    Properties<Self> rows = properties_of<Self>();
    rows.insert(
        rows.end(),
        {{"clip", &Self::clip, kAtStart,
          "Consecutive frames of a source in each item of a batch (0 = items are frames)",
          Range{0, 65536}},
         {"max-delay", &Self::max_delay, kAtStart,
          "With a live source: the longest that a frame waits for its batch to fill, in ns (-1 = "
          "until it is full)",
          Range{-1, 60e9}},
         {"force-live", &Self::is_forced_live, kAtStart,
          "Treats the sources as live, as for an appsrc that may stall"}});
    return rows;
  }

  int clip = 0;
  std::int64_t max_delay = 40 * GST_MSECOND;
  bool is_forced_live = false;
};

using PadPtr = ObjectPtr<GstAggregatorPad>;

bool can_seek(const PadPtr& pad) {
  gboolean seekable = FALSE;
  if (const QueryPtr query{gst_query_new_seeking(GST_FORMAT_TIME)};
      gst_pad_peer_query(GST_PAD(pad.get()), query.get()))
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  return seekable != FALSE;
}

// The base class's task calls aggregate(), and hands over the serialised events and queries. If no
// source is live it does so when every pad has a frame or has ended, so the sources take strict
// turns and the batches are repeatable. Otherwise it also does at the time that next_time() gives.
class Batch : public Configurable<BatchSettings> {
 public:
  using Instance = GstAggregator;
  using Class = GstAggregatorClass;
  using Type = DerivedType<Batch>;
  static constexpr const char* kTypeName = "GstCudaChunkBatch";

  static GType parent_type() { return GST_TYPE_AGGREGATOR; }

  static void set_up(Class* klass) {
    auto* element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element, "CUDA chunk batch", "Muxer/Converter/Video/Hardware",
        "Turns the frames of many videos into resized and normalised batches, on the GPU",
        "The gst-cudachunk authors");
    gst_element_class_add_pad_template(
        element,
        gst_pad_template_new_with_gtype("sink_%u", GST_PAD_SINK, GST_PAD_REQUEST,
                                        Settings::sink_caps().get(), GST_TYPE_AGGREGATOR_PAD));
    gst_element_class_add_pad_template(
        element,
        gst_pad_template_new_with_gtype("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                        Settings::src_caps().get(), GST_TYPE_AGGREGATOR_PAD));
    element->release_pad = [](GstElement* self, GstPad* pad) {
      Type::call<&Batch::keep_frames_of, FALSE>(GST_AGGREGATOR(self), GST_AGGREGATOR_PAD(pad));
      GST_ELEMENT_CLASS(Type::parent_class())->release_pad(self, pad);
    };
    klass->create_new_pad = [](Instance* self, GstPadTemplate* model, const gchar* name,
                               const GstCaps* caps) {
      GstAggregatorPad* pad = Type::parent_class()->create_new_pad(self, model, name, caps);
      if (pad == nullptr) return pad;
      GST_PAD_SET_ACCEPT_INTERSECT(pad);
      hide_latency(GST_PAD(pad));
      Type::call<&Batch::expect_sources, FALSE>(self);
      return pad;
    };
    klass->start = Type::call<&Batch::start, FALSE>;
    klass->stop = Type::call<&Batch::stop, FALSE>;
    klass->src_activate = Type::call<&Batch::activate, FALSE>;
    klass->flush = Type::call<&Batch::flush, GST_FLOW_ERROR>;
    klass->negotiate = [](Instance*) -> gboolean { return TRUE; };  // Each batch brings its caps.
    klass->sink_event = Type::call<&Batch::sink_event, FALSE>;
    klass->sink_query = Type::call<&Batch::sink_query, FALSE>;
    // A gap passes its source's turn. The base class would queue an empty buffer too, but needs a
    // segment of time for that, which a flush may have taken meanwhile.
    klass->sink_event_pre_queue = [](Instance* self, GstAggregatorPad* pad, GstEvent* event) {
      if (GST_EVENT_TYPE(event) != GST_EVENT_GAP)
        return Type::parent_class()->sink_event_pre_queue(self, pad, event);
      gst_event_unref(event);
      return GST_PAD_CHAINFUNC(pad)(GST_PAD(pad), GST_OBJECT(self), gst_buffer_new());
    };
    // The base class would leave a serialised query waiting for a task that does not run.
    klass->sink_query_pre_queue = [](Instance* self, GstAggregatorPad* pad,
                                     GstQuery* query) -> gboolean {
      const bool is_served = gst_pad_is_active(GST_PAD(pad)) &&
                             gst_pad_get_task_state(self->srcpad) == GST_TASK_STARTED;
      return (is_served || !GST_QUERY_IS_SERIALIZED(query)) &&
             Type::parent_class()->sink_query_pre_queue(self, pad, query);
    };
    klass->src_event = Type::call<&Batch::src_event, FALSE>;
    klass->src_query = Type::call<&Batch::src_query, FALSE>;
    klass->get_next_time = Type::call<&Batch::next_time, GST_CLOCK_TIME_NONE>;
    // The base class would answer GST_FLOW_ERROR with EOS, as though the stream were whole.
    klass->aggregate = Type::call<&Batch::aggregate, GST_FLOW_NOT_NEGOTIATED>;
  }

  explicit Batch(GstAggregator* base) : base_{base} {}

 private:
  using SourcePtr = std::shared_ptr<Source>;

  [[nodiscard]] GstElement* element() const { return GST_ELEMENT(base_); }
  [[nodiscard]] std::shared_ptr<Device> open_device() const { return open_gpu(element(), 0); }

  [[nodiscard]] std::vector<PadPtr> pads() const {
    std::vector<PadPtr> all;
    GST_OBJECT_LOCK(base_);
    for (const GList* link = element()->sinkpads; link != nullptr; link = link->next)
      all.push_back(share(GST_AGGREGATOR_PAD(link->data)));
    GST_OBJECT_UNLOCK(base_);
    return all;
  }

  // Needs the lock. Null for a pad that is being released.
  SourcePtr source_of(GstAggregatorPad* pad) {
    if (g_object_get_data(G_OBJECT(pad), "cudachunk-released") != nullptr) return nullptr;
    SourcePtr& source = sources_[pad];
    if (!source) {
      const char* number = GST_PAD_NAME(pad) + std::string_view{"sink_"}.size();
      source = std::make_shared<Source>(element(), g_ascii_strtoull(number, nullptr, 10));
    }
    return source;
  }

  // The base class would drop what a released pad has queued.
  gboolean keep_frames_of(GstAggregatorPad* pad) {
    const std::scoped_lock lock{mutex_};
    const SourcePtr source = source_of(pad);
    while (BufferPtr frame{gst_aggregator_pad_pop_buffer(pad)})
      kept_.emplace_back(source, std::move(frame));
    sources_.erase(pad);
    g_object_set_data(G_OBJECT(pad), "cudachunk-released", pad);
    // Without a pad, only a deadline makes it call aggregate(), which then sends what is left.
    if (pads().size() == 1) gst_aggregator_set_force_live(base_, TRUE);
    return TRUE;
  }

  gboolean expect_sources() {
    gst_aggregator_set_force_live(base_, settings().is_forced_live);
    return TRUE;
  }

  gboolean start() {
    const Settings now = checked_settings();
    kernels::TensorOptions options = now.options();
    options.default_channels = 3;  // So that gray, RGBA and YUV can share a batch.
    max_delay_ = now.max_delay;
    expect_sources();
    batcher_ = std::make_unique<Batcher>(element(), std::move(options), now.batch, now.clip,
                                         interrupt_, std::bind_front(&Batch::push, this));
    refusal_.watch(element());
    if (std::ranges::any_of(pads(), [](const PadPtr& pad) {
          return awaits_source(GST_PAD(pad.get()), detail::stage_type());
        }))
      foreign::offer_context_in_advance(element(), [this] { return open_device(); });
    return TRUE;
  }

  gboolean stop() {
    batcher_.reset();
    deadline_ = GST_CLOCK_TIME_NONE;
    const std::scoped_lock lock{mutex_};
    kept_.clear();
    sources_.clear();
    return TRUE;
  }

  gboolean activate(GstPadMode /*mode*/, gboolean active) {
    active != FALSE ? interrupt_.clear() : interrupt_.raise();
    return TRUE;
  }

  // After a flush of all pads. The task is not at work.
  GstFlowReturn flush() {
    if (batcher_) batcher_->discard();
    deadline_ = GST_CLOCK_TIME_NONE;
    const std::scoped_lock lock{mutex_};
    kept_.clear();
    for (const auto& [pad, source] : sources_) source->drop_clip();
    return GST_FLOW_OK;
  }

  gboolean sink_event(GstAggregatorPad* pad, GstEvent* raw) {
    EventPtr event{raw};
    const GstEventType type = GST_EVENT_TYPE(raw);
    if (GST_EVENT_IS_SERIALIZED(raw) && type != GST_EVENT_FLUSH_STOP) {
      std::unique_lock lock{mutex_};
      const SourcePtr source = source_of(pad);
      lock.unlock();
      if (source) source->note(raw);
      if (type == GST_EVENT_CAPS) refusal_.forget();
      // What else one source says of itself, as its tags or its shard, is not true of the batches.
      if (type != GST_EVENT_STREAM_START && type != GST_EVENT_SEGMENT && type != GST_EVENT_EOS)
        return TRUE;
    }
    return Type::parent_class()->sink_event(base_, pad, event.release());
  }

  gboolean sink_query(GstAggregatorPad* pad, GstQuery* query) {
    refusal_.note(GST_PAD(pad), query);
    switch (GST_QUERY_TYPE(query)) {
      case GST_QUERY_CAPS:
        Type::parent_class()->sink_query(base_, pad, query);
        narrow_answer(query, [this] { return settings().preference(true); });
        return TRUE;
      case GST_QUERY_CONTEXT:
        return foreign::answer_context_query(GST_PAD(pad), query, [this] { return open_device(); });
      case GST_QUERY_ALLOCATION:
        foreign::declare_needs(query, kDefaultDepth);
        return TRUE;
      default:
        if (precedes_error(query)) batcher_->send();
        if (GST_QUERY_TYPE(query) == GST_QUERY_DRAIN && !batcher_->finish()) return FALSE;
        return Type::parent_class()->sink_query(base_, pad, query);
    }
  }

  // The base class flushes before it asks, so a seek that a source refused would lose frames.
  gboolean src_event(GstEvent* raw) {
    EventPtr event{raw};
    if (GST_EVENT_TYPE(raw) == GST_EVENT_SEEK) {
      GstFormat format{};
      gst_event_parse_seek(raw, nullptr, &format, nullptr, nullptr, nullptr, nullptr, nullptr);
      if (format != GST_FORMAT_TIME || !std::ranges::all_of(pads(), can_seek)) return FALSE;
    }
    return Type::parent_class()->src_event(base_, event.release());
  }

  gboolean src_query(GstQuery* query) {
    const gboolean answered = Type::parent_class()->src_query(base_, query);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return answered;
    answer_latency(element(), query);
    add_latency(query, std::max<std::int64_t>(settings().max_delay, 0));
    return TRUE;
  }

  // As a running time. 0 is at once.
  GstClockTime next_time() {
    const auto has_frame = [](const PadPtr& pad) {
      return gst_aggregator_pad_has_buffer(pad.get()) != FALSE;
    };
    const std::vector<PadPtr> all = pads();
    const std::scoped_lock lock{mutex_};
    const bool is_left_over = all.empty() && batcher_->has_open_batch();
    return is_left_over || !kept_.empty() || std::ranges::any_of(all, has_frame) ? 0 : deadline_;
  }

  GstFlowReturn aggregate(gboolean /*timeout*/) try {
    const std::vector<PadPtr> all = pads();
    const bool has_ended = !all.empty() && std::ranges::all_of(all, [](const PadPtr& pad) {
      return gst_aggregator_pad_is_eos(pad.get()) != FALSE;
    });
    // One frame of each that has one, so that none starves.
    std::unique_lock lock{mutex_};
    auto frames = std::exchange(kept_, {});
    for (const PadPtr& pad : all) {
      if (SourcePtr source = source_of(pad.get())) {
        if (BufferPtr frame{gst_aggregator_pad_pop_buffer(pad.get())})
          frames.emplace_back(std::move(source), std::move(frame));
      }
    }
    lock.unlock();
    const std::uint64_t opened = batcher_->opened();
    for (auto& [source, frame] : frames) {
      if (const GstFlowReturn flow = batcher_->add(*source, std::move(frame)); flow != GST_FLOW_OK)
        return flow;
    }
    if (all.empty()) {
      deadline_ = GST_CLOCK_TIME_NONE;
      return batcher_->send();
    }
    if (!has_ended) return send_if_overdue(batcher_->opened() != opened);
    const GstFlowReturn flow = batcher_->send();
    if (!batcher_->finish()) return GST_FLOW_FLUSHING;
    return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
  } catch (const UserError&) {
    // Applications stop at the first error, so it follows the frames before it.
    const std::jthread watch =
        watch_for_stall(element(), [this, error = current_error()] { error.post(element()); });
    batcher_->send();
    drain_every_branch(base_->srcpad);
    throw;
  }

  GstFlowReturn send_if_overdue(bool is_new) {
    const bool is_live = GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(base_));
    if (!batcher_->has_open_batch() || !is_live || max_delay_ < 0) {
      deadline_ = GST_CLOCK_TIME_NONE;
      return GST_FLOW_OK;
    }
    const GstClockTime running = gst_element_get_current_running_time(element());
    const GstClockTime now = GST_CLOCK_TIME_IS_VALID(running) ? running : 0;
    if (is_new || !GST_CLOCK_TIME_IS_VALID(deadline_)) deadline_ = now + max_delay_;
    if (now < deadline_) return GST_FLOW_OK;
    deadline_ = GST_CLOCK_TIME_NONE;
    return batcher_->send();
  }

  GstFlowReturn push(BufferPtr batch, GstCaps* caps) {
    if (const CapsPtr earlier{gst_pad_get_current_caps(base_->srcpad)};
        !earlier || !gst_caps_is_equal(earlier.get(), caps)) {
      if (!first_taken(base_->srcpad, caps) && !GST_PAD_IS_FLUSHING(base_->srcpad))
        throw FormatError{"The result is " + to_string(caps) +
                          ", which downstream does not take. " + kTensorRemedy};
      gst_aggregator_set_src_caps(base_, caps);
    }
    gst_aggregator_selected_samples(base_, batch->pts, GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
                                    nullptr);
    return gst_aggregator_finish_buffer(base_, batch.release());
  }

  GstAggregator* base_;
  Refusal refusal_;
  Interrupt interrupt_;

  // These three are the task's.
  std::int64_t max_delay_ = 0;
  std::unique_ptr<Batcher> batcher_;
  GstClockTime deadline_ = GST_CLOCK_TIME_NONE;  // Of the open batch, as a running time.

  std::mutex
      mutex_;  // Guards the next two, and keeps each pad's frames in order while it is released.
  std::map<GstAggregatorPad*, SourcePtr> sources_;
  std::vector<std::pair<SourcePtr, BufferPtr>> kept_;
};

}  // namespace

extern GType batch_type() { return Batch::Type::get(); }

}  // namespace cudachunk

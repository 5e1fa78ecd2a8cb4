#include <gst/base/gstbasesink.h>

#include <algorithm>
#include <optional>

#include "plugins/elements/filesink/output.hpp"
#include "plugins/elements/filesink/run_identity.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/stage/derived_type.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stream/ending.hpp"
#include "plugins/stream/eos_cause.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

// All but the properties belongs to the streaming thread.
class FileSink : Immovable, public Configurable<FileSinkSettings> {
 public:
  using Instance = GstBaseSink;
  using Class = GstBaseSinkClass;
  static constexpr const char* kTypeName = "GstCudaChunkFileSink";
  static GType parent_type() { return GST_TYPE_BASE_SINK; }

  static void set_up(GstBaseSinkClass* klass) {
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "CUDA chunk file sink", "Sink/File",
        "Writes a raw, .npy or HDF5 file or a Zarr array, which appears only when it is whole",
        "The gst-cudachunk authors");
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(klass),
        gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_CAPS_ANY));
    GST_ELEMENT_CLASS(klass)->change_state = [](GstElement* element, GstStateChange transition) {
      return Type::call<&FileSink::change_state, GST_STATE_CHANGE_FAILURE>(GST_BASE_SINK(element),
                                                                           transition);
    };
    klass->start = Type::call<&FileSink::start, FALSE>;
    klass->stop = Type::call<&FileSink::stop, FALSE>;
    klass->set_caps = Type::call<&FileSink::set_caps, FALSE>;
    klass->query = Type::call<&FileSink::query, FALSE>;
    klass->event = Type::call<&FileSink::event, FALSE>;
    klass->wait_event = Type::call<&FileSink::wait_event, GST_FLOW_ERROR>;
    klass->render = Type::call<&FileSink::render, GST_FLOW_ERROR>;
  }

  explicit FileSink(GstBaseSink* base) : base_{base} {
    gst_base_sink_set_sync(base, FALSE);
    gst_base_sink_set_last_sample_enabled(base, FALSE);
  }

 private:
  using Type = DerivedType<FileSink>;

  GstStateChangeReturn change_state(GstStateChange transition) {
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && gst_base_sink_is_async_enabled(base_) &&
        may_starve_in_preroll(base_->sinkpad, may_hold_back)) {
      log_info("Not waiting to preroll, because a branch that holds its input back leads here");
      gst_base_sink_set_async_enabled(base_, FALSE);
      skips_preroll_ = true;
    }
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(Type::parent_class())->change_state(GST_ELEMENT(base_), transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      if (skips_preroll_.exchange(false)) gst_base_sink_set_async_enabled(base_, TRUE);
      output_.reset();  // The base class calls stop() only on the way to NULL.
    }
    return result;
  }

  gboolean start() {
    target_ = {.settings = settings().resolved(), .sink = GST_ELEMENT(base_)};
    offered_seeks_ = false;
    origin_.reset();
    if (!is_numbered(target_.settings.location)) target_.try_out();
    eos_cause_.emplace(GST_ELEMENT(base_));
    return TRUE;
  }

  gboolean stop() {
    output_.reset();
    eos_cause_.reset();
    caps_.reset();
    return TRUE;
  }

  gboolean set_caps(GstCaps* caps) {
    if (target_.kind() != FileKind::kRaw) static_cast<void>(ArrayFormat{caps, false});
    caps_.reset(gst_caps_ref(caps));
    caps_are_new_ = true;
    return TRUE;
  }

  // Any thread.
  gboolean query(GstQuery* query) {
    const bool is_array = kind_of(settings().location) != FileKind::kRaw;
    if (GST_QUERY_TYPE(query) == GST_QUERY_SEEKING) {
      GstFormat format{};
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      const bool seekable =
          !is_array && (format == GST_FORMAT_BYTES || format == GST_FORMAT_DEFAULT);
      if (seekable) offered_seeks_ = true;
      gst_query_set_seeking(query, format, static_cast<gboolean>(seekable), 0, -1);
      return TRUE;
    }
    if (!Type::parent_class()->query(base_, query)) return FALSE;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && is_array)
      narrow_answer(query, ArrayFormat::caps);
    return TRUE;
  }

  gboolean event(GstEvent* event) {
    if (const auto shard = Shard::from_event(event)) {
      const EventPtr owned{event};
      target_.shard = *shard;
      target_.run.clear();
      if (shard->count > 1 || is_numbered(target_.settings.location)) target_.try_out();
      return TRUE;
    }
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP) output_.reset();  // As with filesink, the file starts again.
    if (type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START) origin_.reset();
    if (type == GST_EVENT_SEGMENT) {
      identify_run();
      follow(event);
    }
    const gboolean handled = Type::parent_class()->event(base_, event);
    if (type == GST_EVENT_FLUSH_STOP) forget_stale_eos(GST_ELEMENT(base_));
    if (type == GST_EVENT_EOS && skips_preroll_) repeat_playing(GST_ELEMENT(base_));
    return handled;
  }

  // A muxer goes back with a segment in bytes, to rewrite its header. One that has asked may also
  // leave room for it. Anything else is appended.
  void follow(GstEvent* event) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event, &segment);
    const bool in_bytes = segment->format == GST_FORMAT_BYTES && !is_raw(caps_.get());
    const std::uint64_t size = output_ ? output_->size() : 0;
    if (!origin_) origin_ = in_bytes ? segment->start - size : 0;
    if (in_bytes && offered_seeks_) {
      output(false).seek(segment->start);
    } else if (output_) {
      output_->seek(in_bytes ? std::min(segment->start - *origin_, size) : size);
    }
  }

  // By the segment every source has started, and its files are as it reads them. An empty shard may
  // have none.
  void identify_run() {
    if (target_.is_shared() && target_.run.empty())
      target_.run = identity_of_run(GST_ELEMENT(base_), target_.settings.run);
  }

  Output& output(bool batches) {
    if (!output_) {
      identify_run();
      output_ = std::make_unique<Output>(target_, caps_.get(), batches);
    }
    if (std::exchange(caps_are_new_, false)) output_->set_caps(caps_.get(), batches);
    return *output_;
  }

  GstFlowReturn render(GstBuffer* buffer) {
    if (gst_buffer_get_size(buffer) == 0) return GST_FLOW_OK;
    GST_CAT_LOG_OBJECT(log_category(), base_, "Writing %" GST_PTR_FORMAT,
                       static_cast<void*>(buffer));
    output(!frame_times(buffer).empty()).write(buffer);
    return GST_FLOW_OK;
  }

  // The base class posts EOS after this, so whoever sees that message finds the file.
  GstFlowReturn wait_event(GstEvent* event) {
    const GstFlowReturn flow = Type::parent_class()->wait_event(base_, event);
    if (flow != GST_FLOW_OK || GST_EVENT_TYPE(event) != GST_EVENT_EOS) return flow;
    if (eos_cause_ && eos_cause_->is_error()) {
      output_.reset();
      return GST_FLOW_ERROR;
    }
    (output_ ? *output_ : output(false)).publish(eos_cause_ && eos_cause_->is_application());
    output_.reset();
    return GST_FLOW_OK;
  }

  GstBaseSink* base_;
  Target target_;
  std::atomic<bool> skips_preroll_{false};  // It was not the user who turned `async` off.
  CapsPtr caps_;
  bool caps_are_new_ = false;
  std::optional<std::uint64_t> origin_;     // What segments in bytes call the start of the file.
  std::atomic<bool> offered_seeks_{false};  // A muxer has asked, from any thread.
  std::optional<EosCause> eos_cause_;
  std::unique_ptr<Output> output_;
};

}  // namespace

extern GType filesink_type() { return DerivedType<FileSink>::get(); }

}  // namespace cudachunk

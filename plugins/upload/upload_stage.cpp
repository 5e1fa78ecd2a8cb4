#include "plugins/upload/upload_stage.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "plugins/core/caps.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/upload/feeder.hpp"
#include "plugins/upload/large_reads.hpp"
#include "plugins/upload/sniffer.hpp"
#include "plugins/upload/upload_caps.hpp"
#include "plugins/upload/upload_settings.hpp"

namespace cudachunk {
namespace {

bool starts_file(GstEvent* event) {
  const GstSegment* segment = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) gst_event_parse_segment(event, &segment);
  return segment == nullptr || segment->start == 0;
}

// Negotiation and events. The data's path is the Feeder's.
class Upload final : public Stage, public Configurable<UploadSettings> {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkUpload", "CUDA chunk upload", "Filter/Hardware",
      "Cuts a stream into chunks and copies them to the GPU, overlapped with other work"};

  static Properties properties() { return Settings::properties(); }
  static CapsPtr sink_caps() { return to_system_caps(src_caps().get()); }
  static CapsPtr src_caps() { return media_caps(kChunkFeature, has_plain_planes); }

  explicit Upload(GstElement* element) : Stage{element, Task::kOwn} {}

 private:
  void start() override {
    settings_ = settings();
    settings_.check();
    const auto device = choose_device(element(), settings_.backend, settings_.device_index);
    const Format untyped = settings_.untyped_format();
    settings_.check_fits(settings_.chunk_bytes(untyped), *device);
    const std::scoped_lock lock{feeder_mutex_};
    feeder_ = std::make_unique<Feeder>(settings_, open_lane(device, Engine::kCopy), interrupt(),
                                       [this](BufferPtr chunk) { return push(std::move(chunk)); });
    delay_ = feeder_->delay(untyped);
    large_reads_.emplace(sink_pad(), settings_.chunk_bytes(untyped));
  }

  void stop() noexcept override {
    caps_.reset();
    large_reads_.reset();
    source_since_.reset();
    const std::scoped_lock lock{feeder_mutex_};
    feeder_.reset();
  }

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return direction == GST_PAD_SINK ? to_device_caps(caps) : to_system_caps(caps);
  }

  // Null caps, as from filesrc, mean untyped bytes.
  CapsPtr set_caps(GstCaps* caps) override {
    const bool untyped = caps == nullptr || is_untyped(caps);
    const Format format = untyped ? settings_.untyped_format() : parse_format(caps);
    settings_.check_agrees(format);
    settings_.check_fits(settings_.chunk_bytes(format), *lane()->device());

    CapsPtr output = to_device_caps(untyped ? settings_.untyped_format().to_caps().get() : caps);
    guessing_ = untyped && settings_.type.empty();
    if (caps_ && gst_caps_is_equal(caps_.get(), output.get())) return output;
    feeder_->refuse_stray_bytes("The caps changed after");
    feeder_->set_format(format);
    caps_.reset(gst_caps_ref(output.get()));
    if (const auto delay = feeder_->delay(format); delay_.exchange(delay) != delay) {
      gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
    }
    return output;
  }

  void assume_untyped() {
    const CapsPtr caps = set_caps(nullptr);
    if (gst_caps_is_empty(CapsPtr{gst_pad_peer_query_caps(src_pad(), caps.get())}.get())) {
      throw FormatError{"The input has no caps, so it becomes " + to_string(caps.get()) +
                        ", which downstream does not take. For audio or video, put wavparse, "
                        "rawaudioparse or rawvideoparse before cudaupload."};
    }
    push_event(EventPtr{gst_event_new_caps(caps.get())});
  }

  void propose_allocation(GstQuery* query) override { propose_pinned(query, feeder_->allocator()); }

  bool query(GstPad* pad, GstQuery* query) override {
    if (!Stage::query(pad, query)) return false;
    if (pad == sink_pad() && GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
      if (const auto type = parse_sample_type(settings().type)) prefer_sample_type(query, *type);
    }
    if (pad == src_pad() && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
      gboolean live = FALSE;
      GstClockTime min = 0;
      GstClockTime max = 0;
      gst_query_parse_latency(query, &live, &min, &max);
      const auto delay = static_cast<GstClockTime>(delay_.load().count());
      gst_query_set_latency(query, live, min + delay,
                            GST_CLOCK_TIME_IS_VALID(max) ? max + delay : max);
    }
    return true;
  }

  bool stream_event(EventPtr event) override {
    const GstEventType type = GST_EVENT_TYPE(event.get());
    drain();
    if (!caps_ && (type == GST_EVENT_SEGMENT || type == GST_EVENT_EOS)) assume_untyped();
    if (type == GST_EVENT_EOS) feeder_->refuse_stray_bytes("The input ended with");
    if (type == GST_EVENT_STREAM_START || type == GST_EVENT_SEGMENT) {
      feeder_->refuse_stray_bytes("A new segment began after");
      sniffer_ = starts_file(event.get()) ? std::optional{Sniffer{}} : std::nullopt;
      if (feeder_->track().watched()) source_since_ = Clock::now();
    }
    return Stage::stream_event(std::move(event));
  }

  GstFlowReturn chain(BufferPtr buffer) override {
    if (!caps_) assume_untyped();
    if (guessing_ && sniffer_) sniffer_->check(buffer.get());
    const Track& track = feeder_->track();
    if (source_since_)
      track.report(
          {Activity::kSource, *source_since_, Clock::now(), gst_buffer_get_size(buffer.get())});
    const GstFlowReturn flow = feeder_->feed(std::move(buffer));
    if (track.watched()) source_since_ = Clock::now();
    return flow;
  }

  GstFlowReturn drain() override { return feeder_->drain(); }

  void discard() override {
    source_since_.reset();
    feeder_->discard();
  }

  void iterate() override { feeder_->tend(); }

  void wake() noexcept override {
    const std::scoped_lock lock{feeder_mutex_};
    if (feeder_) feeder_->wake();
  }

  UploadSettings settings_;  // As they were at the start.
  CapsPtr caps_;             // Of the output.
  bool guessing_ = false;    // Nobody has said what the samples are.
  std::optional<Sniffer> sniffer_;
  std::atomic<std::chrono::nanoseconds> delay_{};
  std::mutex feeder_mutex_;  // For wake(), the only call that can race with start and stop.
  std::unique_ptr<Feeder> feeder_;
  std::optional<Clock::time_point> source_since_;  // When upstream last got its thread back.
  std::optional<LargeReads> large_reads_;
};

}  // namespace

GType upload_type() { return element_type<Upload>(); }

}  // namespace cudachunk

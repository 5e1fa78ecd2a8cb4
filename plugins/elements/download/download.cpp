#include <utility>

#include "plugins/elements/download/audio_output.hpp"
#include "plugins/elements/download/gl_output.hpp"
#include "plugins/elements/download/outbox.hpp"
#include "plugins/format/caps.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/stage/device_stage.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stage/shard_planning.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/segments.hpp"
#include "plugins/stream/trim.hpp"

namespace cudachunk {
namespace {

struct DownloadSettings {
  static Properties<DownloadSettings> properties() {
    return {{"cuda-device-id", &DownloadSettings::device_index, Mutability::kAtStart,
             "The GPU that it offers to nvcodec's elements (-1 = automatic). It runs where its "
             "input lies"},
            {"qos", &DownloadSettings::qos, Mutability::kPlaying,
             "Accepted for compatibility with nvcodec: late frames are never dropped here"}};
  }

  int device_index = -1;
  bool qos = false;
};

// What rawaudioparse and rawvideoparse call bytes without a type. A tensor can leave as those.
CapsPtr parser_caps() {
  return CapsPtr{gst_caps_from_string("audio/x-unaligned-raw; video/x-unaligned-raw")};
}

// Any caps would make such a parser ignore its properties.
bool is_for_parser(GstEvent* event) {
  GstCaps* caps = nullptr;
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) gst_event_parse_caps(event, &caps);
  return caps != nullptr && gst_caps_can_intersect(caps, parser_caps().get());
}

// The streaming thread never waits for a copy. The task waits for each and pushes it, so a sink
// that blocks does not stop the stages upstream until `depth` chunks are waiting.
class Download final : public DeviceStage, public Configurable<DownloadSettings> {
 public:
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkDownload",
      .long_name = "CUDA chunk download",
      .classification = "Filter/Hardware",
      .description = "Copies chunks from the GPU, overlapped with other work",
      .never_holds_back = true};

  static CapsPtr sink_caps() {
    return union_of(media_caps(kChunkFeature, has_plain_planes),
                    foreign::frame_caps(has_plain_planes), foreign::preferred_caps(),
                    video_caps(kSystemFeature, has_plain_planes));
  }
  static CapsPtr src_caps() {
    return union_of(to_system_caps(sink_caps().get()), video_caps(kGlFeature, GlOutput::makes),
                    foreign::frame_caps(has_plain_planes), parser_caps());
  }

  explicit Download(GstElement* element) : DeviceStage{element, Task::kOwn, Space::kPinned} {}

 private:
  // Bounds what can pile up of items that carry no chunk.
  static constexpr std::size_t kMostItems = 256;

  void stop() noexcept override {
    static_cast<void>(outbox_.clear());
    gl_.reset();
    passes_ = drops_times_ = false;
    trim_ = {};
    video_.reset();
    DeviceStage::stop();
  }

  std::shared_ptr<Device> open_device() override {
    return open_gpu(element(), settings().device_index);
  }

  // Like stock's element, it leaves nvcodec's frames alone if downstream takes them.
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return union_of(direction == GST_PAD_SINK ? to_system_caps(caps) : to_device_caps(caps),
                    follow_routes({{kCudaFeature, kCudaFeature},
                                   {kCudaFeature, kSystemFeature},
                                   {kSystemFeature, kSystemFeature},
                                   {kChunkFeature, kGlFeature},
                                   {kCudaFeature, kGlFeature},
                                   {kSystemFeature, kGlFeature}},
                                  direction, caps),
                    across_conversion(direction, caps, device_tensor_caps(), parser_caps()),
                    VideoOutput::across(direction, caps), across_audio_output(direction, caps));
  }

  CapsPtr set_caps(GstCaps* caps) override {
    if (!input().has_caps(caps)) input().set_caps(caps);
    CapsPtr output = choose_output(transform_caps(GST_PAD_SINK, caps));
    passes_ = is_in(caps, kSystemFeature) || is_in(output.get(), kCudaFeature);
    to_appsink_ = feeds_appsink(src_pad());
    to_gl_ = is_in(output.get(), kGlFeature);
    to_parser_ = gst_caps_can_intersect(output.get(), parser_caps().get()) != FALSE;
    const auto earlier = std::exchange(video_, std::nullopt);
    const auto* tensor = std::get_if<TensorFormat>(&input().format());
    if (tensor == nullptr) return output;
    if (mentions(output.get(), kAudioMedia)) return audio_output_caps(src_pad(), *tensor);
    if (!mentions(output.get(), kVideoMedia)) {
      check_not_for_video(output.get());
      return output;
    }
    video_.emplace(src_pad(), *tensor, output.get());
    if (earlier) video_->follow(*earlier);
    return video_->caps();
  }

  void check_not_for_video(GstCaps* output) const {
    const CapsPtr taken{gst_pad_peer_query_caps(src_pad(), nullptr)};
    if (!mentions(taken.get(), kVideoMedia) || gst_caps_can_intersect(output, taken.get())) return;
    throw FormatError{"Downstream wants video, and takes none that a " +
                      unit_name(input().format()) + " can become. " + kTensorRemedy};
  }

  // Shards are planned up to here. What follows gets its share, and nothing to plan with.
  bool stream_event(EventPtr event) override {
    if (const auto shard = shard_arriving(sink_pad(), event.get())) {
      Shard share = trim_.narrow(*shard, shard->share());
      if (share.whole) share.downloaded = share.items;
      share.whole.reset();
      return send_event(share.to_event());
    }
    event = trim_.note(std::move(event));
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT) event = leaving_segment(event.get());
    return DeviceStage::stream_event(video_ ? video_->note(std::move(event)) : std::move(event));
  }

  // A parser has a rate of its own, so the times that cudaupload has counted are taken off again.
  // Any other element may change the stream, and so must not pass on its place in bytes.
  EventPtr leaving_segment(GstEvent* event) {
    GstSegment segment;
    gst_event_copy_segment(event, &segment);
    const auto bytes = start_in_bytes(event);
    drops_times_ = false;
    if (!bytes || segment.format != GST_FORMAT_TIME) return EventPtr{gst_event_ref(event)};
    if (to_parser_) {
      drops_times_ = true;
      gst_segment_init(&segment, GST_FORMAT_BYTES);
      segment.start = segment.time = segment.position = *bytes;
    }
    return segment_like(event, segment);
  }

  bool propose_allocation(GstQuery* query) override {
    return passes_ && !to_gl_ ? forward(query) : DeviceStage::propose_allocation(query);
  }

  GstFlowReturn chain(BufferPtr buffer) override {
    buffer = trim_.cut(std::move(buffer));
    if (!buffer) return GST_FLOW_OK;
    if (drops_times_) {
      buffer.reset(gst_buffer_make_writable(buffer.release()));
      buffer->pts = buffer->duration = GST_CLOCK_TIME_NONE;
    }
    if (!passes_) return DeviceStage::chain(std::move(buffer));
    return drain() == GST_FLOW_OK ? deliver(std::move(buffer)) : GST_FLOW_FLUSHING;
  }

  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& chunk) override {
    if (const HostSpan waiting{lane.track(), Activity::kWait};
        !outbox_.wait_for_room(placement().depth))
      return GST_FLOW_FLUSHING;
    // Whoever else holds the memory may count on finding our read in its log, and whoever lent
    // it may wait for it before taking our output.
    const bool is_lent = chunk.frame || chunk.block->is_borrowed() || buffer->pool != nullptr;
    // An appsink makes the task sleep until another thread has read a chunk, and the link would
    // idle.
    const bool may_wait = !is_lent && !to_appsink_ && owns_memory(buffer.get());
    outbox_.add({.buffer = std::move(buffer),
                 .source = chunk,
                 .bytes = chunk.size,
                 .may_wait = may_wait,
                 .video = video_ ? std::optional{video_->advance(chunk.size)} : std::nullopt,
                 .pending = Outbox::PendingCount{placement()}});
    return GST_FLOW_OK;
  }

  // Also on the task, which is behind set_caps(); but never for a foreign frame.
  Outbox::Copy start_copy(GstBuffer* buffer, const Operand& chunk) {
    const BlockPtr output = pool().acquire(chunk.size, chunk.block->placement());
    const auto* video = chunk.frame ? std::get_if<GstVideoInfo>(&input().format()) : nullptr;
    if (video != nullptr && has_padding(*video)) clear_padding(output->data(), *video);
    Fence ready = lane()->submit(
        {.reads = {chunk.block.get()}, .bytes = chunk.size, .keep = output}, [&](Stream& stream) {
          chunk.frame
              ? copy_frame(stream, output->data(), *video, chunk.data(), chunk.frame->layout)
              : stream.copy(output->data(), chunk.data(), chunk.size);
        });
    MemoryPtr memory = wrap_block(Space::kPinned, output, chunk.size);
    return {.buffer = video != nullptr ? with_frame(buffer, std::move(memory), *video)
                                       : with_memory(buffer, std::move(memory)),
            .ready = std::move(ready),
            .unpin = pool().over_loan_limit()};
  }

  bool leave_device() override { return drain() == GST_FLOW_OK; }

  GstFlowReturn pass(BufferPtr buffer) override {
    if (!outbox_.wait_for_room(kMostItems)) return GST_FLOW_FLUSHING;
    outbox_.add({.buffer = std::move(buffer)});
    return GST_FLOW_OK;
  }

  bool send_event(EventPtr event) override {
    if (is_for_parser(event.get())) return true;
    static_cast<void>(outbox_.wait_for_room(kMostItems));  // If flushing, discard() deals with it.
    outbox_.add({.event = std::move(event)});
    return true;
  }

  GstFlowReturn drain() override {
    return outbox_.wait_until_pushed() ? GST_FLOW_OK : GST_FLOW_FLUSHING;
  }

  void discard() override {
    for (const Outbox::Item& item : outbox_.clear()) {
      GstEvent* event = item.event.get();
      if (event != nullptr && outlasts_flush(event)) gst_pad_store_sticky_event(src_pad(), event);
    }
  }

  [[nodiscard]] bool is_last() const override { return true; }
  void wake() noexcept override { outbox_.wake(); }

  void iterate() override {
    auto item = outbox_.take();
    if (!item) return;
    if (item->event) {
      push_event(std::move(item->event));
      return;
    }
    if (const auto current = lane()) current->retire();
    if (item->unpin) item->buffer = unpinned(item->buffer.get());
    if (item->video) {
      item->video->split(item->buffer.get(), std::bind_front(&Download::deliver, this));
    } else {
      deliver(std::move(item->buffer));
    }
  }

  // From the task, or from the streaming thread while the outbox is drained. The pad's caps decide,
  // because the task is behind set_caps().
  GstFlowReturn deliver(BufferPtr buffer) {
    const CapsPtr caps{gst_pad_get_current_caps(src_pad())};
    if (!caps || !is_in(caps.get(), kGlFeature)) {
      gl_.reset();
    } else if (gst_buffer_get_size(buffer.get()) != 0) {
      if (!gl_ || !gl_->gives(caps.get())) gl_.emplace(src_pad(), caps.get());
      buffer = gl_->convert(std::move(buffer));
    }
    return push(std::move(buffer));
  }

  // Pinned memory cannot be paged out, so a consumer that keeps many buffers gets ordinary copies.
  static BufferPtr unpinned(GstBuffer* buffer) {
    return with_memory(buffer, copy_to_system_memory(buffer, 0, gst_buffer_get_size(buffer)));
  }

  Outbox outbox_{interrupt(), std::bind_front(&Download::start_copy, this)};
  bool passes_ = false;  // The input needs no copy from the device.
  bool to_appsink_ = false;
  bool to_gl_ = false;
  bool to_parser_ = false;
  bool drops_times_ = false;
  std::optional<GlOutput> gl_;
  Trim trim_;
  std::optional<VideoOutput> video_;
};

}  // namespace

extern GType download_type() { return element_type<Download>(); }

}  // namespace cudachunk

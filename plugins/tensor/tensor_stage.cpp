#include "plugins/tensor/tensor_stage.hpp"

#include <atomic>
#include <utility>

#include "plugins/core/caps.hpp"
#include "plugins/core/device_stage.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/frame_times.hpp"
#include "plugins/core/item.hpp"
#include "plugins/core/metadata.hpp"
#include "plugins/core/negotiation.hpp"
#include "plugins/core/shard.hpp"
#include "plugins/tensor/tensor_settings.hpp"

namespace cudachunk {
namespace {

bool is_rgb_or_gray(const GstVideoFormatInfo& format) {
  return (GST_VIDEO_FORMAT_INFO_IS_RGB(&format) || GST_VIDEO_FORMAT_INFO_IS_GRAY(&format)) &&
         has_whole_samples(format) && sample_type(GstVideoInfo{.finfo = &format}).has_value();
}

// Each frame is written to its place in the batch as it comes, so that a decoder gets it back at
// once.
class Tensor final : public DeviceStage, public Configurable<TensorSettings> {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkTensor",
      "CUDA chunk tensor",
      "Filter/Converter/Video/Hardware",
      "Turns video frames into normalised batches for a model, on the GPU",
      false,
      true};

  static Properties properties() { return Settings::properties(); }
  static CapsPtr sink_caps() {
    return union_of(video_caps(kChunkFeature, is_rgb_or_gray), nvcodec::frame_caps(is_rgb_or_gray));
  }
  static CapsPtr src_caps() {
    return to_device_caps(CapsPtr{gst_caps_new_empty_simple(kTensorMedia)}.get());
  }

  explicit Tensor(GstElement* element) : DeviceStage{element, Task::kNone, Space::kDevice} {}

 private:
  struct Batch {
    BlockPtr block;
    BufferPtr metadata;
    std::vector<GstClockTime> times;
  };

  void start() override {
    settings_ = settings();
    settings_.check();
    latency_ = 0;
  }

  void stop() noexcept override {
    batch_ = {};
    DeviceStage::stop();
  }

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    const CapsPtr ours = direction == GST_PAD_SINK ? sink_caps() : src_caps();
    if (!gst_caps_can_intersect(caps, ours.get())) return CapsPtr{gst_caps_new_empty()};
    return direction == GST_PAD_SINK ? src_caps() : sink_caps();
  }

  CapsPtr negotiate(GstCaps* /*caps*/) override {
    const auto& video = std::get<GstVideoInfo>(format());
    const kernels::Normalisation job = settings_.job_for(video);
    TensorFormat full = settings_.format_of(job);
    static_cast<void>(full.item_bytes());
    if (full.item_dims != full_.item_dims) drain();
    CapsPtr caps = caps_of(full);
    job_ = job;
    full_ = std::move(full);
    announced_ = settings_.batch;
    const GstClockTime latency = video.fps_n > 0
                                     ? gst_util_uint64_scale_int((settings_.batch - 1) * GST_SECOND,
                                                                 video.fps_d, video.fps_n)
                                     : 0;
    if (latency_.exchange(latency) != latency)
      gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
    return caps;
  }

  [[nodiscard]] CapsPtr caps_of(const TensorFormat& tensor) const {
    CapsPtr caps = to_device_caps(tensor.to_caps().get());
    if (!first_taken(src_pad(), caps.get()) && !interrupt().raised()) {
      throw FormatError{"The batch is " + to_string(caps.get()) +
                        ", which downstream does not take."};
    }
    return caps;
  }

  void prepare(Lane& lane) override {
    const Device& device = *lane.device();
    if (full_.item_bytes() > device.memory_bytes() / (kDefaultDepth + 1)) {
      throw SettingsError{
          "batch=" + std::to_string(settings_.batch) + " makes buffers of " +
          std::to_string(full_.item_bytes()) + " bytes, and five of them do not fit the " +
          std::to_string(device.memory_bytes()) + " bytes of " + device.name() + "."};
    }
    kernels::load_normalise(lane.stream(), job_);
  }

  GstFlowReturn process(Lane& lane, BufferPtr buffer, const Operand& input) override {
    if (batch_.block && batch_.block->placement().device != lane.device()) drain();
    if (!batch_.block) batch_ = {pool().acquire(full_.item_bytes()), metadata_for(buffer.get())};

    const Operand frame = reachable(lane, input);
    kernels::Normalisation job = job_;
    for (unsigned i = 0; i < job.channels; ++i) {
      job.channel.at(i).from = reinterpret_cast<const std::uint8_t*>(frame.data()) +
                               GST_VIDEO_INFO_COMP_OFFSET(frame.layout(), i);
      job.channel.at(i).row_stride = GST_VIDEO_INFO_COMP_STRIDE(frame.layout(), i);
    }
    job.to = reinterpret_cast<std::uint8_t*>(batch_.block->data()) +
             batch_.times.size() * (full_.item_bytes() / settings_.batch);
    lane.submit({.reads = {frame.block.get()}, .writes = batch_.block.get(), .bytes = input.size},
                [&](Stream& stream) { kernels::normalise(stream, job); });

    batch_.times.push_back(buffer->pts);
    GstBuffer& whole = *batch_.metadata;
    const bool timed = GST_CLOCK_TIME_IS_VALID(whole.pts) && GST_CLOCK_TIME_IS_VALID(buffer->pts) &&
                       GST_CLOCK_TIME_IS_VALID(buffer->duration) && buffer->pts >= whole.pts;
    whole.duration = timed ? buffer->pts + buffer->duration - whole.pts : GST_CLOCK_TIME_NONE;
    whole.offset_end = buffer->offset_end;
    if (GST_BUFFER_IS_DISCONT(buffer.get())) GST_BUFFER_FLAG_SET(&whole, GST_BUFFER_FLAG_DISCONT);
    return std::cmp_less(batch_.times.size(), settings_.batch) ? GST_FLOW_OK : push_batch();
  }

  // One frame's metas do not describe a batch of several.
  [[nodiscard]] BufferPtr metadata_for(GstBuffer* first) const {
    BufferPtr metadata{gst_buffer_new()};
    metadata->pts = first->pts;
    metadata->offset = first->offset;
    if (settings_.batch == 1) copy_content_metas(first, metadata.get());
    return metadata;
  }

  // A buffer without a frame would be no tensor of these caps.
  GstFlowReturn pass(BufferPtr /*buffer*/) override { return GST_FLOW_OK; }

  GstFlowReturn push_batch() {
    auto [block, buffer, times] = std::exchange(batch_, {});
    TensorFormat tensor = full_;
    const int frames = tensor.item_dims.front() = static_cast<int>(times.size());
    if (frames != announced_) push_event(EventPtr{gst_event_new_caps(caps_of(tensor).get())});
    announced_ = frames;
    gst_buffer_append_memory(
        buffer.get(), wrap_block(Space::kDevice, std::move(block), tensor.item_bytes()).release());
    add_frame_times(buffer.get(), std::move(times));
    return push(std::move(buffer));
  }

  GstFlowReturn drain() override {
    return !batch_.times.empty() && push_batch() == GST_FLOW_FLUSHING ? GST_FLOW_FLUSHING
                                                                      : GST_FLOW_OK;
  }

  void discard() override { batch_ = {}; }

  // Other events, such as a parser's frequent tags, overtake the frames that wait.
  bool stream_event(EventPtr event) override {
    if (ends_run(event.get())) drain();
    return DeviceStage::stream_event(Shard::follow(std::move(event), settings_.batch));
  }

  bool query(GstPad* pad, GstQuery* query) override {
    if (!DeviceStage::query(pad, query)) return false;
    if (pad == src_pad() && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
      add_latency(query, latency_);
    return true;
  }

  TensorSettings settings_;  // As they were at the start.
  kernels::Normalisation job_;
  TensorFormat full_;
  int announced_ = 0;  // The frames in a batch, by the latest caps.
  Batch batch_;
  std::atomic<GstClockTime> latency_{0};
};

}  // namespace

GType tensor_type() { return element_type<Tensor>(); }

}  // namespace cudachunk

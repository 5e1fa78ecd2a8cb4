#include "plugins/elements/batch/batcher.hpp"

#include <utility>

#include "plugins/format/format.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/frame_times.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

// A frame's kernel is short, and a thread that waits for one sleeps longer.
constexpr std::size_t kFramesInFlight = 16;

std::byte* end_of(const Gathered& gathered) {
  return gathered.block->data() + gathered.records.size() * gathered.tensor.bytes;
}

}  // namespace

void Source::note(GstEvent* event) {
  if (input_.note_orientation(event)) converter_.reset();
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    input_.set_caps(caps);
    converter_.reset();
  }
  if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) gst_event_copy_segment(event, &segment_);
  if (!ends_run(event)) return;
  if (!clip_.records.empty() && !has_given_clip_) {
    warn_user("Source " + std::to_string(clip_.records.front().source) + " is left out: its " +
              std::to_string(clip_.records.size()) + " frames are too few for a clip.");
  }
  drop_clip();
  has_given_clip_ = false;
}

Batcher::Batcher(GstElement* element, kernels::TensorOptions options, std::size_t batch,
                 std::size_t clip, const Interrupt& interrupt, Send send)
    : element_{element},
      options_{std::move(options)},
      size_{batch},
      clip_{clip},
      interrupt_{interrupt},
      send_{std::move(send)} {}

Batcher::~Batcher() {
  if (lane_) lane_->finish();
}

void Batcher::follow(const Placement& placement) {
  if (lane_ && lane_->device() != placement.device) {
    throw FormatError{"The sources lie on " + lane_->device()->name() + " and on " +
                      placement.device->name() +
                      ", but a batch has one device. Give each cudaupload the same."};
  }
  if (lane_) return;
  lane_ = std::make_shared<Lane>(placement.device, track_owner_of(element_), Engine::kCompute,
                                 std::make_shared<Progress>(nullptr));
  kernels::FrameConverter::load(lane_->stream());
  for (auto* pool : {&batches_, &clips_, &copies_})
    *pool =
        std::make_unique<BlockPool>(Placement{placement.device, placement.depth}, Space::kDevice);
}

BlockPtr Batcher::acquire(BlockPool& pool, std::size_t frames, const Layout& tensor) const {
  const Device& device = *lane_->device();
  if (size_ * frames_in_item() <= device.memory_bytes() / (kDefaultDepth + 1) / tensor.bytes)
    return pool.acquire(frames * tensor.bytes);
  throw SettingsError{"A batch has " + std::to_string(size_ * frames_in_item()) + " frames of " +
                      std::to_string(tensor.bytes) + " bytes, and five of them do not fit the " +
                      std::to_string(device.memory_bytes()) + " bytes of " + device.name() +
                      ". Lower batch, clip or size."};
}

GstFlowReturn Batcher::add(Source& source, BufferPtr frame) {
  if (gst_buffer_get_size(frame.get()) == 0) return GST_FLOW_OK;
  if (!source.input_.negotiated()) return GST_FLOW_NOT_NEGOTIATED;
  Operand in = source.input_.take(frame);
  follow(in.block->placement());
  if (!source.converter_)
    source.converter_ = std::make_unique<kernels::FrameConverter>(options_, *in.layout);
  if (!lane_->wait_until(kFramesInFlight - 1, interrupt_)) return GST_FLOW_FLUSHING;

  const Layout& tensor = source.converter_->output();
  FrameRecord record = record_of(frame.get(), source.index_, source.frames_++,
                                 source.converter_->fitting(in.layout->picture));
  record.clip_length = static_cast<guint>(clip_);
  const GstClockTime time =
      source.segment_.format == GST_FORMAT_TIME
          ? gst_segment_to_running_time(&source.segment_, GST_FORMAT_TIME, frame->pts)
          : GST_CLOCK_TIME_NONE;
  if (clip_ == 0) {
    if (const GstFlowReturn flow = open_batch(tensor, time); flow != GST_FLOW_OK) return flow;
    convert(source, std::move(in), record, batch_);
  } else {
    Gathered& clip = source.clip_;
    if (!clip.block || clip.tensor.shape != tensor.shape)
      clip = {acquire(*clips_, clip_, tensor), tensor, {}, time};
    convert(source, std::move(in), record, clip);
    if (clip.records.size() < clip_) return GST_FLOW_OK;
    if (const GstFlowReturn flow = open_batch(tensor, clip.start); flow != GST_FLOW_OK) return flow;
    append_clip(source);
  }
  frame.reset();  // Its source may be waiting for it, and the push may block.
  return batch_.records.size() == size_ * frames_in_item() ? send() : GST_FLOW_OK;
}

GstFlowReturn Batcher::open_batch(const Layout& tensor, GstClockTime start) {
  if (has_open_batch() && batch_.tensor.shape == tensor.shape) return GST_FLOW_OK;
  if (const GstFlowReturn flow = send(); flow != GST_FLOW_OK) return flow;
  batch_ = {acquire(*batches_, size_ * frames_in_item(), tensor), tensor, {}, start};
  ++opened_;
  return GST_FLOW_OK;
}

void Batcher::convert(Source& source, Operand frame, const FrameRecord& record, Gathered& to) {
  const Operand in = source.input_.reachable(*lane_, std::move(frame), *copies_);
  lane_->submit(
      {.reads = {in.block.get()}, .writes = to.block.get(), .bytes = in.size}, [&](Stream& stream) {
        source.converter_->enqueue(stream, in.items(), reinterpret_cast<std::uint8_t*>(end_of(to)));
      });
  to.records.push_back(record);
}

// Clips are gathered apart, because nobody knows which of them will be whole, and when.
void Batcher::append_clip(Source& source) {
  const Gathered clip = std::exchange(source.clip_, {});
  lane_->submit({.reads = {clip.block.get()}, .writes = batch_.block.get()}, [&](Stream& stream) {
    stream.copy(end_of(batch_), clip.block->data(), clip_ * clip.tensor.bytes);
  });
  batch_.records.insert(batch_.records.end(), clip.records.begin(), clip.records.end());
  source.has_given_clip_ = true;
}

GstFlowReturn Batcher::send() {
  auto [block, tensor, records, start] = std::exchange(batch_, {});
  if (records.empty()) return GST_FLOW_OK;
  std::vector<GstClockTime> times;
  for (std::size_t n = 0; n < records.size(); n += frames_in_item())
    times.push_back(records[n].time);

  TensorFormat format{.type = options_.type,
                      .item_dims = {static_cast<int>(times.size())},
                      .is_stream = false,
                      .batched = true};
  if (clip_ != 0) format.item_dims.push_back(static_cast<int>(clip_));
  for (const std::size_t length : tensor.shape)
    format.item_dims.push_back(static_cast<int>(length));

  BufferPtr buffer{gst_buffer_new()};
  gst_buffer_append_memory(
      buffer.get(), wrap_block(Space::kDevice, std::move(block), format.item_bytes()).release());
  // The sources' times differ, but those of one stream must not go back.
  if (GST_CLOCK_TIME_IS_VALID(start)) buffer->pts = latest_start_ = std::max(latest_start_, start);
  add_frame_times(buffer.get(), std::move(times));
  add_frame_records(buffer.get(), std::move(records));
  return send_(std::move(buffer), to_device_caps(format.to_caps().get()).get());
}

void Batcher::discard() noexcept {
  batch_ = {};
  latest_start_ = 0;
}

bool Batcher::finish() { return !lane_ || lane_->wait_until(0, interrupt_); }

}  // namespace cudachunk

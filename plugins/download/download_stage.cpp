#include "plugins/download/download_stage.hpp"

#include "plugins/core/caps.hpp"
#include "plugins/core/device_stage.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/metadata.hpp"
#include "plugins/download/outbox.hpp"

namespace cudachunk {
namespace {

struct DownloadSettings {
  int device_index = -1;
};

// The streaming thread only enqueues copies. The task waits for each and pushes it, so a sink
// that blocks does not stop the stages upstream until `depth` chunks are waiting.
class Download final : public DeviceStage, public Configurable<DownloadSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkDownload", "CUDA chunk download",
                                     "Filter/Hardware",
                                     "Copies chunks from the GPU, overlapped with other work"};

  static Properties properties() {
    return {{"cuda-device-id", &Settings::device_index, Mutability::kAtStart,
             "Accepted for compatibility: the element runs where its input lies"}};
  }
  static CapsPtr sink_caps() { return media_caps(kChunkFeature, has_plain_planes); }
  static CapsPtr src_caps() { return to_system_caps(sink_caps().get()); }

  explicit Download(GstElement* element) : DeviceStage{element, Task::kOwn, Space::kPinned} {}

 private:
  // Bounds what can pile up of items that carry no chunk.
  static constexpr std::size_t kMostItems = 256;

  void stop() noexcept override {
    static_cast<void>(outbox_.clear());
    DeviceStage::stop();
  }

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return direction == GST_PAD_SINK ? to_system_caps(caps) : to_device_caps(caps);
  }

  GstFlowReturn process(Lane& lane, BufferPtr buffer, const BlockView& input) override {
    if (const HostSpan waiting{lane.track(), Activity::kWait};
        !outbox_.wait_for_room(input.block->placement().depth)) {
      return GST_FLOW_FLUSHING;
    }
    const BlockPtr output = pool().acquire(input.size);
    Fence ready =
        lane.submit({.reads = {input.block.get()}, .bytes = input.size, .keep = output},
                    [&](Stream& stream) { stream.copy(output->data(), input.data(), input.size); });
    outbox_.add(
        {.buffer = with_memory(buffer.get(), wrap_block(Space::kPinned, output, input.size)),
         .ready = std::move(ready),
         .unpin = pool().overdrawn(),
         .ticket = Outbox::Ticket{pool().placement()}});
    return GST_FLOW_OK;
  }

  GstFlowReturn pass(BufferPtr buffer) override {
    if (!outbox_.wait_for_room(kMostItems)) return GST_FLOW_FLUSHING;
    outbox_.add({.buffer = std::move(buffer)});
    return GST_FLOW_OK;
  }

  bool send_event(EventPtr event) override {
    static_cast<void>(outbox_.wait_for_room(kMostItems));  // If flushing, discard() deals with it.
    outbox_.add({.event = std::move(event)});
    return true;
  }

  GstFlowReturn drain() override {
    return outbox_.wait_until_pushed() ? GST_FLOW_OK : GST_FLOW_FLUSHING;
  }

  void discard() override {
    for (const Outbox::Item& item : outbox_.clear()) {
      // Caps and tags outlast a flush, and upstream will not send them again.
      GstEvent* event = item.event.get();
      if (event != nullptr && GST_EVENT_IS_STICKY(event) && survives_flush(GST_EVENT_TYPE(event))) {
        gst_pad_store_sticky_event(src_pad(), event);
      }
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
    push(std::move(item->buffer));
  }

  static bool survives_flush(GstEventType type) {
    return type != GST_EVENT_SEGMENT && type != GST_EVENT_EOS &&
           type != GST_EVENT_STREAM_GROUP_DONE;
  }

  // Pinned memory cannot be paged out, so a consumer that hoards buffers gets ordinary copies.
  static BufferPtr unpinned(GstBuffer* buffer) {
    return with_memory(buffer,
                       MemoryPtr{gst_memory_copy(gst_buffer_peek_memory(buffer, 0), 0, -1)});
  }

  Outbox outbox_{interrupt()};
};

}  // namespace

GType download_type() { return element_type<Download>(); }

}  // namespace cudachunk

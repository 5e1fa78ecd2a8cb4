#include <algorithm>
#include <atomic>
#include <functional>
#include <list>

#include "kernels/runtime/log.hpp"
#include "plugins/nvcodec/bridge.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk::foreign {
namespace {

// Set when a consumer has changed the frame's copy in host memory. The next map would upload it.
constexpr int kHostIsNewer = GST_MEMORY_FLAG_LAST << 1;

std::optional<Site> proposed_site(GstQuery* query) {
  if (gst_query_get_n_allocation_pools(query) == 0) return std::nullopt;
  GstBufferPool* pool = nullptr;
  gst_query_parse_nth_allocation_pool(query, 0, &pool, nullptr, nullptr, nullptr);
  const ObjectPtr<GstBufferPool> owned{pool};
  return owned ? Library::get().site_of(pool) : std::nullopt;
}

bool same_shape(const GstVideoInfo& one, const GstVideoInfo& other) {
  return one.finfo == other.finfo && one.width == other.width && one.height == other.height &&
         one.interlace_mode == other.interlace_mode;
}

// The frames are nvcodec's own allocations, and are recycled: its elements count on their pitch,
// and keep textures and encoder registrations with each.
class Writer final : public FrameWriter {
 public:
  Writer(GstPad* src_pad, const Interrupt& interrupt) : src_pad_{src_pad}, interrupt_{interrupt} {}

  void reconsider() noexcept override { stale_ = true; }
  Frame acquire(const GstVideoInfo& video, const Placement& placement) override;
  BufferPtr hand_over(GstBuffer* like) override;

 private:
  struct Slot {
    GstMemory* memory;  // Owned by the frame's block.
    Frame frame;
    bool lent = false;
  };

  // What downstream told us.
  struct Terms {
    bool operator==(const Terms&) const = default;

    Site site;                      // The context and the stream that the frames name.
    bool waits_for_stream = false;  // The consumer orders its reads after that stream.
    bool reads_on_stream = false;   // No other stream can still be reading a frame that is let go.
  };

  [[nodiscard]] Terms ask_downstream(const Device& device) const;
  void adopt(Terms terms, const std::shared_ptr<Device>& device);
  void take_back();
  [[nodiscard]] Slot new_slot(const GstVideoInfo& video, const Placement& placement) const;

  GstPad* src_pad_;
  const Interrupt& interrupt_;
  std::atomic<bool> stale_{true};
  std::shared_ptr<Device> device_;
  Terms terms_;
  Site own_;  // With a stream that we made, for a consumer that names none.
  // Both exist only in a shared context.
  std::optional<FencedStream> frame_stream_;
  std::optional<FencedStream> readers_;
  std::list<Slot> slots_;  // The latest acquired is last.
};

Writer::Terms Writer::ask_downstream(const Device& device) const {
  const Library& library = Library::get();
  const CapsPtr caps{gst_pad_get_current_caps(src_pad_)};
  const QueryPtr query{gst_query_new_allocation(caps.get(), TRUE)};
  const bool answered = gst_pad_peer_query(src_pad_, query.get()) != FALSE;
  auto proposed = answered ? proposed_site(query.get()) : std::nullopt;
  const bool ours = answered && only_stages_answered(query.get());

  // An application's appsink may know nothing of streams: stock's upload gives it finished frames.
  Terms terms{.waits_for_stream = ours || proposed, .reads_on_stream = ours};
  terms.site = proposed ? std::move(*proposed) : Site{find_context(GST_PAD_PARENT(src_pad_))};
  // nvcodec's filters follow their input to its GPU.
  if (!terms.site.context ||
      (device.backend() == Backend::kCuda &&
       library.gpu_of(terms.site.context.get()) != device.identity().index)) {
    terms.site = {library.context_for(device)};
  }
  if (terms.site.stream) terms.reads_on_stream = true;
  return terms;
}

void Writer::adopt(Terms terms, const std::shared_ptr<Device>& device) {
  const Library& library = Library::get();
  GstObject* context = terms.site.context.get();
  if (!terms.site.stream && terms.waits_for_stream) {
    if (own_.context.get() != context) own_ = {share(context), library.new_stream(context)};
    if (own_.stream) terms.site.stream.reset(gst_mini_object_ref(own_.stream.get()));
  }
  if (terms == terms_ && device == device_) return;

  slots_.clear();
  frame_stream_.reset();
  readers_.reset();
  terms_ = std::move(terms);
  device_ = device;
  if (!library.shares(context, *device)) {
    log_info("Copying and waiting for each frame, because its consumer is in another context");
    return;
  }
  GstMiniObject* stream = terms_.site.stream.get();
  log_info(stream != nullptr
               ? "Ordering frames by events, because their consumer follows their stream"
               : "Waiting for each frame, because its consumer follows no stream");
  if (stream != nullptr) frame_stream_.emplace(device, library.borrow(*device, stream));
  readers_.emplace(device, library.borrow(*device, terms_.reads_on_stream ? stream : nullptr));
}

// cudaconvert lets go of its input while its kernel may still run. The mark is made as early as
// possible, so that it is long past when the frame's turn comes.
void Writer::take_back() {
  for (Slot& slot : slots_) {
    if (!slot.lent || GST_MINI_OBJECT_REFCOUNT_VALUE(slot.memory) != 1) continue;
    if (readers_) {
      slot.frame.block->log()->add(Access::kRead, readers_->mark());
    } else {
      Library::get().finish(terms_.site.context.get(),
                            terms_.reads_on_stream ? terms_.site.stream.get() : nullptr);
    }
    slot.lent = false;
  }
}

Writer::Slot Writer::new_slot(const GstVideoInfo& video, const Placement& placement) const {
  MemoryPtr owner = Library::get().allocate(terms_.site, video);
  GstMemory* memory = owner.get();
  const auto bytes = locate(memory, GST_MAP_WRITE, *device_);
  return {.memory = memory,
          .frame = {.block = std::make_shared<Block>(placement, bytes, std::move(owner)),
                    .layout = layout_in(memory, nullptr, video),
                    .shared = readers_.has_value()}};
}

Frame Writer::acquire(const GstVideoInfo& video, const Placement& placement) {
  if (stale_.exchange(false) || placement.device != device_) {
    adopt(ask_downstream(*placement.device), placement.device);
    if (interrupt_.raised()) stale_ = true;  // A flush kept the question from its consumer.
  }
  if (!slots_.empty() && !same_shape(slots_.back().frame.layout, video)) slots_.clear();
  take_back();

  // As in a BlockPool, frames rotate. The one that came back last may still be in use.
  const auto is_idle = std::not_fn(&Slot::lent);
  if (slots_.size() > placement.depth && std::ranges::count_if(slots_, is_idle) > 1) {
    slots_.splice(slots_.end(), slots_, std::ranges::find_if(slots_, is_idle));
    GST_MEMORY_FLAG_UNSET(slots_.back().memory, kHostIsNewer);
    static_cast<void>(locate(slots_.back().memory, GST_MAP_WRITE, *device_));
  } else {
    slots_.push_back(new_slot(video, placement));
  }
  return slots_.back().frame;
}

BufferPtr Writer::hand_over(GstBuffer* like) {
  Slot& slot = slots_.back();
  for (const Fence& written : slot.frame.block->log()->conflicts(Access::kRead)) {
    if (frame_stream_) {
      frame_stream_->wait(written);
    } else if (!written.wait(interrupt_, Urgency::kSpinFirst)) {
      return nullptr;
    }
  }
  slot.lent = true;
  return with_frame(like, MemoryPtr{gst_memory_ref(slot.memory)}, slot.frame.layout);
}

}  // namespace

std::unique_ptr<FrameWriter> FrameWriter::make(GstPad* src_pad, const Interrupt& interrupt) {
  return std::make_unique<Writer>(src_pad, interrupt);
}

}  // namespace cudachunk::foreign

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "kernels/runtime/watcher.hpp"
#include "plugins/format/format.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/nvcodec/bridge.hpp"

namespace cudachunk::foreign {
namespace {

Site site_of(GstBuffer* buffer) {
  auto site = gst_buffer_n_memory(buffer) == 1
                  ? Library::get().site_of(gst_buffer_peek_memory(buffer, 0))
                  : std::nullopt;
  if (!site) {
    throw FormatError{
        "The caps say memory:CUDAMemory, but the buffer is not one of nvcodec's frames. For "
        "ordinary memory, leave that feature out of the caps before cudaupload."};
  }
  return std::move(*site);
}

// No buffer has this meta. It is only listed in the query, where a tee keeps it if every branch
// listed it, and where its tag makes a converter drop it.
GType stage_marker() {
  static std::array<const gchar*, 2> tags{GST_META_TAG_MEMORY_STR, nullptr};
  static const GType api = gst_meta_api_type_register("GstCudaChunkStageAPI", tags.data());
  return api;
}

Fence written(const Site& site, const std::shared_ptr<Device>& device) {
  if (!site.stream) return {};  // Whoever names no stream has waited for their work.
  const Library& library = Library::get();
  if (!library.shares(site.context.get(), *device)) {
    library.finish(site.context.get(), site.stream.get());
    return {};
  }
  return FencedStream::borrow(device, library.borrow(*device, site.stream.get())).mark();
}

// `share` decides who waits for the reads of the block.
Frame borrow_frame(GstBuffer* buffer, const GstVideoInfo& video, const Placement& placement,
                   bool ordered, const std::function<BlockPtr(std::unique_ptr<Block>)>& share) {
  const Site site = site_of(buffer);
  GstMemory* memory = gst_buffer_peek_memory(buffer, 0);
  const Device& device = *placement.device;
  const GstVideoInfo layout = layout_in(memory, gst_buffer_get_video_meta(buffer), video);
  const bool shared = Library::get().shares(site.context.get(), device);

  // The map comes first, because it may enqueue an upload on the frame's stream.
  auto block = std::make_unique<Block>(placement, locate(memory, GST_MAP_READ, device),
                                       BufferPtr{gst_buffer_ref(buffer)});
  if (ordered) block->log()->add(Access::kWrite, written(site, placement.device));
  return {share(std::move(block)), layout, shared};
}

// Gives each frame back as soon as it has been read. Leaving that to the next frame would hang a
// producer that waits for this one.
class ReturnQueue {
 public:
  void add(std::unique_ptr<Block> block) {
    const std::scoped_lock lock{mutex_};
    blocks_.push_back(std::move(block));
    added_.notify_one();
  }

 private:
  // Null once the thread is told to stop and nothing is left.
  std::unique_ptr<Block> next(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    if (!added_.wait(lock, stop, [&] { return !blocks_.empty(); })) return nullptr;
    auto block = std::move(blocks_.front());
    blocks_.pop_front();
    return block;
  }

  // The block's destructor would wait too, but spins first.
  static void sleep_until_read(const Block& block) try {
    for (const Fence& fence : block.log()->conflicts(Access::kWrite)) {
      static_cast<void>(fence.wait(Interrupt{}));
    }
  } catch (...) {
    log_current_exception("wait for a frame");  // If the fault lasts, the lane posts it.
  }

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::unique_ptr<Block>> blocks_;
  std::jthread thread_{[this](const std::stop_token& stop) {
    while (const auto block = next(stop)) sleep_until_read(*block);
  }};
};

class Reader final : public FrameReader {
 public:
  Frame borrow(GstBuffer* buffer, const GstVideoInfo& video, const Placement& placement) override {
    const auto give_back = [returns = returns_](Block* done) {
      returns->add(std::unique_ptr<Block>{done});
    };
    return borrow_frame(buffer, video, placement, true, [&](std::unique_ptr<Block> block) {
      return BlockPtr{block.release(), give_back};
    });
  }

 private:
  std::shared_ptr<ReturnQueue> returns_ = std::make_shared<ReturnQueue>();
};

}  // namespace

std::unique_ptr<FrameReader> FrameReader::make() { return std::make_unique<Reader>(); }

int gpu_of(GstBuffer* buffer) { return Library::get().gpu_of(site_of(buffer).context.get()); }

Frame borrow_once(GstBuffer* buffer, const GstVideoInfo& video, const Placement& placement,
                  bool ordered) {
  return borrow_frame(buffer, video, placement, ordered, free_when_idle);
}

// The library is not opened for other memory.
std::optional<int> gpu_of(GstMemory* memory) {
  if (!gst_memory_is_type(memory, "gst.cuda.memory")) return std::nullopt;
  const auto site = Library::get().site_of(memory);
  return site ? std::optional{Library::get().gpu_of(site->context.get())} : std::nullopt;
}

Fence end_of_writing(GstMemory* memory, const std::shared_ptr<Device>& device) {
  const auto site = Library::get().site_of(memory);
  return site ? written(*site, device) : Fence{};
}

// Without a pool from us, a decoder that is short of surfaces copies instead of waiting.
void declare_needs(GstQuery* query, std::size_t depth) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  if (caps == nullptr || !gst_caps_is_fixed(caps) || !is_in(caps, kCudaFeature)) return;
  gst_query_add_allocation_pool(query, nullptr, static_cast<guint>(unit_bytes(parse_format(caps))),
                                static_cast<guint>(depth + 1), 0);
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  gst_query_add_allocation_meta(query, stage_marker(), nullptr);
}

bool only_stages_answered(GstQuery* query) {
  return gst_query_find_allocation_meta(query, stage_marker(), nullptr) != FALSE;
}

}  // namespace cudachunk::foreign

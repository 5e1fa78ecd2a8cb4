#include "plugins/core/nvcodec/outlet.hpp"

#include <algorithm>
#include <functional>

#include "plugins/core/metadata.hpp"
#include "plugins/core/nvcodec/contexts.hpp"
#include "plugins/core/nvcodec/inlet.hpp"

namespace cudachunk::nvcodec {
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

}  // namespace

Outlet::Terms Outlet::ask_downstream(const Device& device) const {
  const Library& library = Library::get();
  const CapsPtr caps{gst_pad_get_current_caps(src_pad_)};
  const QueryPtr query{gst_query_new_allocation(caps.get(), TRUE)};
  const bool answered = gst_pad_peer_query(src_pad_, query.get()) != FALSE;
  auto proposed = answered ? proposed_site(query.get()) : std::nullopt;
  const bool ours = answered && only_stages_answered(query.get());

  // An application's appsink may know nothing of streams: stock's upload gives it finished frames.
  Terms terms{.heeds_label = ours || proposed, .reads_on_label = ours};
  terms.site = proposed ? std::move(*proposed) : Site{find_context(GST_PAD_PARENT(src_pad_))};
  // nvcodec's filters follow their input to its GPU.
  if (!terms.site.context ||
      (device.backend() == Backend::kCuda &&
       library.gpu_of(terms.site.context.get()) != device.identity().index)) {
    terms.site = {library.context_for(device)};
  }
  if (terms.site.stream) terms.reads_on_label = true;
  return terms;
}

void Outlet::adopt(Terms terms, const std::shared_ptr<Device>& device) {
  const Library& library = Library::get();
  GstObject* context = terms.site.context.get();
  if (!terms.site.stream && terms.heeds_label) {
    if (own_.context.get() != context) own_ = {share(context), library.new_stream(context)};
    if (own_.stream) terms.site.stream.reset(gst_mini_object_ref(own_.stream.get()));
  }
  if (terms == terms_ && device == device_) return;

  slots_.clear();
  label_.reset();
  readers_.reset();
  terms_ = std::move(terms);
  device_ = device;
  if (!library.shares(context, *device)) return;
  GstMiniObject* stream = terms_.site.stream.get();
  if (stream != nullptr) label_.emplace(device, library.borrow(*device, stream));
  readers_.emplace(device, library.borrow(*device, terms_.reads_on_label ? stream : nullptr));
}

// cudaconvert lets go of its input while its kernel may still run. The mark is made as early as
// possible, so that it is long past when the frame's turn comes.
void Outlet::take_back() {
  for (Slot& slot : slots_) {
    if (!slot.lent || GST_MINI_OBJECT_REFCOUNT_VALUE(slot.memory) != 1) continue;
    if (readers_) {
      slot.frame.block->log()->add(Access::kRead, readers_->mark());
    } else {
      Library::get().finish(terms_.site.context.get(),
                            terms_.reads_on_label ? terms_.site.stream.get() : nullptr);
    }
    slot.lent = false;
  }
}

Outlet::Slot Outlet::new_slot(const GstVideoInfo& video, const Placement& placement) const {
  MemoryPtr owner = Library::get().allocate(terms_.site, video);
  GstMemory* memory = owner.get();
  const auto bytes = locate(memory, GST_MAP_WRITE, *device_);
  return {.memory = memory,
          .frame = {.block = std::make_shared<Block>(placement, bytes, std::move(owner)),
                    .layout = layout_in(memory, nullptr, video),
                    .shared = readers_.has_value()}};
}

Frame Outlet::acquire(const GstVideoInfo& video, const Placement& placement) {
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

BufferPtr Outlet::hand_over(GstBuffer* like) {
  Slot& slot = slots_.back();
  for (const Fence& written : slot.frame.block->log()->conflicts(Access::kRead)) {
    if (label_) {
      label_->wait(written);
    } else if (!written.wait(interrupt_, Urgency::kSpinFirst)) {
      return nullptr;
    }
  }
  slot.lent = true;
  return with_frame(like, MemoryPtr{gst_memory_ref(slot.memory)}, slot.frame.layout);
}

}  // namespace cudachunk::nvcodec

#include "gst-tests/support/nvcodec/stand_in_library.hpp"

#include <stdexcept>

#include "kernels/runtime/block_pool.hpp"
#include "plugins/format/planes.hpp"

namespace cudachunk::test {
namespace {

using nvcodec::Site;

struct Facts {
  Site site;
  GstVideoInfo layout;
  std::unique_ptr<Block> block;
  const StandInLibrary* library = nullptr;
};

GQuark facts_key() { return g_quark_from_static_string("stand-in-facts"); }

const Facts* facts_of(GstMemory* memory) {
  return static_cast<Facts*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), facts_key()));
}

// Freeing device memory waits for the work that is queued.
void delete_facts(gpointer data) {
  const std::unique_ptr<Facts> facts{static_cast<Facts*>(data)};
  if (facts->library != nullptr) facts->library->finish(nullptr, nullptr);
}

Site copy_of(const Site& site) {
  return {share(site.context.get()),
          MiniObjectPtr{site.stream ? gst_mini_object_ref(site.stream.get()) : nullptr}};
}

// Any object will do.
ObjectPtr<GstObject> new_context() { return ObjectPtr<GstObject>{GST_OBJECT(gst_task_pool_new())}; }

}  // namespace

// One stream, or all of them as the legacy default stream sees them. The bridge only orders.
class StandInLibrary::View final : public Stream {
 public:
  View(const StandInLibrary& library, GstMiniObject* label) : library_{library}, label_{label} {}

  void record(Event& event) override {
    const auto streams = library_.streams_of(label_);
    if (streams.empty()) return;
    for (Stream* stream : streams) {
      stream->record(event);
      streams.front()->wait(event);
    }
    streams.front()->record(event);
  }
  void wait(const Event& event) override { library_.stream_of(label_).wait(event); }
  void finish() noexcept override {}

  void copy(std::byte*, const std::byte*, std::size_t) override { refuse(); }
  void copy(const RowCopy&) override { refuse(); }
  void zero(std::byte*, std::size_t) override { refuse(); }
  void launch(Kernel) override { refuse(); }

 private:
  static void refuse() { throw std::logic_error{"Our work was put on nvcodec's stream"}; }

  const StandInLibrary& library_;
  GstMiniObject* label_;
};

StandInLibrary::StandInLibrary(std::shared_ptr<Device> device, Kind kind)
    : device_{std::move(device)}, kind_{kind}, primary_{new_context()}, private_{new_context()} {
  replace(this);
}

StandInLibrary::~StandInLibrary() { replace(nullptr); }

Site StandInLibrary::new_site() const {
  GstObject* context = (kind_ == Kind::kPrivateContext ? private_ : primary_).get();
  return {share(context), new_stream(context)};
}

ObjectPtr<GstBufferPool> StandInLibrary::new_pool(const Site& site) {
  ObjectPtr<GstBufferPool> pool{gst_buffer_pool_new()};
  g_object_set_qdata_full(G_OBJECT(pool.get()), facts_key(), new Facts{copy_of(site)},
                          delete_facts);
  return pool;
}

std::vector<Stream*> StandInLibrary::streams_of(GstMiniObject* stream) const {
  const std::scoped_lock lock{mutex_};
  std::vector<Stream*> found;
  for (const Labelled& entry : streams_) {
    if (stream == nullptr || entry.label.get() == stream) found.push_back(entry.stream.get());
  }
  return found;
}

Stream& StandInLibrary::stream_of(GstMiniObject* stream) const { return *streams_of(stream).at(0); }

std::byte* StandInLibrary::data_of(GstMemory* frame) { return facts_of(frame)->block->data(); }

std::optional<Site> StandInLibrary::site_of(GstMemory* memory) const {
  const Facts* facts = facts_of(memory);
  return facts != nullptr ? std::optional{copy_of(facts->site)} : std::nullopt;
}

std::optional<Site> StandInLibrary::site_of(GstBufferPool* pool) const {
  const auto* facts = static_cast<Facts*>(g_object_get_qdata(G_OBJECT(pool), facts_key()));
  return facts != nullptr ? std::optional{copy_of(facts->site)} : std::nullopt;
}

GstVideoInfo StandInLibrary::layout_of(GstMemory* frame) const { return facts_of(frame)->layout; }

ObjectPtr<GstObject> StandInLibrary::context_for(const Device& /*device*/) const {
  return share(primary_.get());
}

bool StandInLibrary::shares(GstObject* context, const Device& /*device*/) const {
  return context == primary_.get();
}

MiniObjectPtr StandInLibrary::new_stream(GstObject* /*context*/) const {
  if (kind_ == Kind::kNoStreams) return nullptr;
  const std::scoped_lock lock{mutex_};
  streams_.push_back(
      {MiniObjectPtr{GST_MINI_OBJECT(gst_buffer_new())}, device_->make_stream("nvcodec")});
  return MiniObjectPtr{gst_mini_object_ref(streams_.back().label.get())};
}

std::unique_ptr<Stream> StandInLibrary::borrow(Device& /*device*/, GstMiniObject* stream) const {
  return std::make_unique<View>(*this, stream);
}

void StandInLibrary::finish(GstObject* /*context*/, GstMiniObject* stream) const {
  for (Stream* each : streams_of(stream)) each->finish();
}

// As in nvcodec, all planes have one wide pitch.
MemoryPtr StandInLibrary::allocate(const Site& site, const GstVideoInfo& video) const {
  GstVideoInfo layout = video;
  layout.size = 0;
  for (guint index = 0; index < GST_VIDEO_INFO_N_PLANES(&video); ++index) {
    layout.stride[index] = GST_ROUND_UP_N(video.stride[0], 512);
    layout.offset[index] = layout.size;
    layout.size += plane_of(video, index).rows() * layout.stride[index];
  }
  auto* facts = new Facts{copy_of(site), layout,
                          std::make_unique<Block>(Placement{device_}, Space::kDevice, layout.size)};
  const Bytes noise = random_bytes(layout.size);
  device_->copy_now(facts->block->data(), reinterpret_cast<const std::byte*>(noise.data()),
                    noise.size());
  MemoryPtr memory{gst_memory_new_wrapped(GstMemoryFlags{}, facts->block->data(), layout.size, 0,
                                          layout.size, nullptr, nullptr)};
  facts->library = this;
  gst_mini_object_set_qdata(GST_MINI_OBJECT(memory.get()), facts_key(), facts, delete_facts);
  return memory;
}

}  // namespace cudachunk::test

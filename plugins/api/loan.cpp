#include "plugins/api/loan.hpp"

#include "kernels/runtime/watcher.hpp"
#include "plugins/api/outside.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/foreign.hpp"

namespace cudachunk {
namespace {

constexpr std::uintptr_t kPerThreadStream = 2;  // cudaStreamPerThread

bool is_on_gpu(const Block& block) { return block.placement().device->backend() == Backend::kCuda; }

FencedStream borrow_stream(const Block& block, CUstream_st* stream) {
  const auto& device = block.placement().device;
  // The host back end has no streams to borrow. One of our own is finished when it goes.
  return FencedStream::borrow(
      device, is_on_gpu(block) ? device->borrow_stream(stream) : device->make_stream("loan"));
}

}  // namespace

Loan::Loan(GstBuffer* buffer, const GstCaps* caps, std::optional<Access> access,
           CUstream_st* stream)
    : access_{access}, stream_{stream} {
  if (access_ == Access::kWrite && !gst_buffer_is_writable(buffer)) {
    throw FormatError{
        "The buffer is shared, so it cannot be borrowed for writing. Call "
        "gst_buffer_make_writable() first."};
  }
  std::optional<Format> format = format_of(caps, buffer);
  auto* video = format ? std::get_if<GstVideoInfo>(&*format) : nullptr;
  if (gst_buffer_get_size(buffer) != 0) {
    if (view_of(gst_buffer_peek_memory(buffer, 0), Space::kDevice).block) {
      lend_chunk(buffer);
    } else if (video != nullptr && is_in(caps, kCudaFeature)) {
      lend_frame(buffer, *video);
    } else {
      lend_system_memory(buffer);
    }
  }
  description_ = describe(format, buffer, bytes_.size());
  bytes_ = bytes_.subspan(description_.offset);
}

std::optional<int> Loan::gpu() const {
  if (!block_ || !is_on_gpu(*block_)) return std::nullopt;
  return block_->placement().device->identity().index;
}

void Loan::hold(MemoryPtr memory) {
  memory_ = std::move(memory);
  if (access_ == Access::kRead && gst_memory_lock(memory_.get(), GST_LOCK_FLAG_EXCLUSIVE))
    claim_.reset(memory_.get());
}

void Loan::wait_for(const Block& block, Access access) const {
  if (!is_on_gpu(block)) {
    block.log()->wait(access);
    return;
  }
  FencedStream stream = borrow_stream(block, stream_);
  for (const Fence& fence : block.log()->conflicts(access)) stream.wait(fence);
}

// `enqueue` fills block_ from `from`.
void Loan::copy_of(const Block& from, const std::function<void(Stream&)>& enqueue) {
  wait_for(from, Access::kRead);
  wait_for(*block_, Access::kWrite);
  FencedStream stream = borrow_stream(from, stream_);
  enqueue(stream.stream());
  const Fence copied = stream.mark();
  from.log()->add(Access::kRead, copied);
  block_->log()->add(Access::kWrite, copied);
}

void Loan::lend_chunk(GstBuffer* buffer) {
  const bool writes = access_ == Access::kWrite;
  BufferPtr joined = gst_buffer_n_memory(buffer) > 1 ? join_memories(buffer) : nullptr;
  if (joined && writes) {
    gst_buffer_replace_all_memory(buffer, gst_buffer_get_memory(joined.get(), 0));
    joined.reset();
  }
  GstBuffer* whole = joined ? joined.get() : buffer;
  if (writes && !owns_memory(buffer)) {
    const BlockView from = device_view(buffer, 0);
    block_ = BlockPool::acquire_beside(from.block, from.size);
    copy_of(*from.block,
            [&](Stream& stream) { stream.copy(block_->data(), from.data(), from.size); });
    gst_buffer_replace_all_memory(buffer, wrap_block(Space::kDevice, block_, from.size).release());
  }
  const BlockView view = device_view(whole, 0);
  hold(MemoryPtr{gst_buffer_get_memory(whole, 0)});
  block_ = view.block;
  bytes_ = {view.data(), view.size};
  if (access_) wait_for(*block_, *access_);
}

void Loan::lend_frame(GstBuffer* buffer, GstVideoInfo& video) {
  if (access_ == Access::kWrite) {
    throw FormatError{
        "nvcodec's frames can only be borrowed for reading. To write, put cudaupload ! "
        "video/x-raw(memory:CUDAChunk) before."};
  }
  const int index = foreign::gpu_of(buffer);
  const Placement placement = outside_placement(index > 0 ? index : -1);
  const foreign::Frame frame = foreign::borrow_once(buffer, video, placement, access_.has_value());
  video = frame.layout;
  block_ = frame.block;
  reachable_ = frame.shared || access_;
  if (!frame.shared && access_) {
    // Kernels cannot reach another context's memory, but copies can.
    block_ = free_when_idle(std::make_unique<Block>(placement, Space::kDevice, video.size));
    copy_of(*frame.block, [&](Stream& stream) {
      copy_frame(stream, block_->data(), video, frame.block->data(), video);
    });
  }
  bytes_ = {block_->data(), video.size};
  if (access_) wait_for(*block_, *access_);
}

void Loan::lend_system_memory(GstBuffer* buffer) {
  const GstMapFlags flags = access_ == Access::kWrite ? GST_MAP_READWRITE : GST_MAP_READ;
  // Mapping the buffer for writing leaves it with one memory, which is its own.
  if (GstMapInfo own{}; flags != GST_MAP_READ && gst_buffer_map(buffer, &own, flags))
    gst_buffer_unmap(buffer, &own);
  hold(MemoryPtr{gst_buffer_get_all_memory(buffer)});
  if (!memory_ || !gst_memory_map(memory_.get(), &map_, flags))
    throw FormatError{"The buffer's memory cannot be mapped."};
  mapped_.reset(&map_);
  bytes_ = {reinterpret_cast<std::byte*>(map_.data), map_.size};
}

void Loan::end() {
  if (!access_ || !block_ || !is_on_gpu(*block_)) return;
  // Another thread cannot name the borrower's own default stream, but the legacy one waits for it.
  const bool out_of_reach = reinterpret_cast<std::uintptr_t>(stream_) == kPerThreadStream &&
                            thread_ != std::this_thread::get_id();
  const Fence done = borrow_stream(*block_, out_of_reach ? nullptr : stream_).mark();
  block_->log()->add(*access_, done);
  block_->mark_exported();
}

}  // namespace cudachunk

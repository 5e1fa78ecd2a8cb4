#include "plugins/elements/upload/uploader.hpp"

#include <algorithm>

#include "kernels/operations/common/byte_order.hpp"
#include "kernels/runtime/timing/profiler_range.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {
namespace {

// Pinned ranges below this are cheaper to gather on the host than to give a DMA each.
constexpr std::size_t kLeastDmaBytes = std::size_t{256} << 10;

// The first piece, and those that follow it in the same pinned block without a gap.
std::span<const Piece> first_run(std::span<const Piece> pieces) {
  const auto last = std::ranges::adjacent_find(pieces, [](const Piece& one, const Piece& next) {
    return one.pinned == nullptr || one.pinned != next.pinned || one.data + one.size != next.data;
  });
  return last == pieces.end() ? pieces : std::span{pieces.begin(), last + 1};
}

}  // namespace

Uploader::Uploader(const Placement& placement)
    : device_pool_{placement, Space::kDevice},
      staging_pool_{placement, Space::kPinned},
      source_pool_{std::make_shared<SlabPool>(placement)},
      allocator_{make_pinned_allocator(source_pool_)} {}

void Uploader::set_frame_writer(std::shared_ptr<foreign::FrameWriter> frame_writer,
                                const GstVideoInfo* video) {
  frame_writer_ = std::move(frame_writer);
  if (frame_writer_) video_ = *video;
}

void Uploader::set_swapped_bytes(Lane& lane, int width) {
  swapped_bytes_ = width;
  kernels::swap_bytes(lane.stream(), {}, width);  // Loads the kernel before the first chunk.
}

std::unique_ptr<Uploader::Staged> Uploader::stage(Cut cut) {
  // Copying by rows needs the frame in one piece.
  if (frame_writer_ != nullptr && cut.pieces.size() > 1) {
    for (Piece& piece : cut.pieces) piece.pinned = nullptr;
  }
  auto staged = std::make_unique<Staged>();
  std::vector<HostCopy> copies;
  bool staging = false;  // Neighbours in the staging block travel as one.
  std::size_t offset = 0;
  for (std::span<const Piece> rest = cut.pieces; !rest.empty();) {
    const std::span run = first_run(rest);
    const Piece& first = run.front();
    const std::size_t size =
        run.size() == 1 ? first.size : run.back().data + run.back().size - first.data;
    const bool direct = first.pinned != nullptr && size >= kLeastDmaBytes;
    if (direct) {
      staged->transfers.push_back({offset, first.data, size});
      staged->reads.push_back(first.pinned);
    } else {
      if (!staged->block) staged->block = staging_pool_.acquire(cut.size);
      std::byte* to = staged->block->data() + offset;
      if (copies.empty()) copies.reserve(rest.size());
      copies.push_back({to, first.data, size});
      if (!staging) staged->transfers.push_back({offset, to, 0});
      staged->transfers.back().size += size;
    }
    staging = !direct;
    offset += size;
    rest = rest.subspan(run.size());
  }
  staged->cut = std::move(cut);
  if (!copies.empty()) staged->batch.emplace(*copy_threads_, std::move(copies));
  return staged;
}

Uploader::Sent Uploader::upload(Lane& lane, std::unique_ptr<Staged> staged) {
  if (auto& batch = staged->batch) {
    const ProfilerRange range{"cudachunk staging"};
    batch->finish();
    const auto [begin, end] = batch->times();
    lane.track().report({Activity::kStaging, begin, end, batch->bytes()});
  }
  const std::shared_ptr<Staged> sources = std::move(staged);
  Cut& cut = sources->cut;
  BufferPtr chunk = std::move(cut.metadata);
  // Pinned buffers all go back together, or a pool would lose the order that makes them neighbours.
  std::erase_if(cut.pieces, [&](const Piece& piece) {
    return piece.pinned == nullptr || sources->reads.empty();
  });
  if (frame_writer_ != nullptr) return upload_frame(lane, sources, chunk.get());

  BlockPtr block = device_pool_.acquire(cut.size);
  lane.submit({.reads = sources->reads, .writes = block.get(), .bytes = cut.size, .keep = sources},
              [&](Stream& stream) {
                for (const auto& [offset, from, size] : sources->transfers) {
                  stream.copy(block->data() + offset, from, size);
                }
                kernels::swap_bytes(stream, {block->data(), cut.size}, swapped_bytes_);
              });
  gst_buffer_append_memory(chunk.get(), wrap_block(Space::kDevice, block, cut.size).release());
  return {std::move(chunk), block->log(), !cut.pieces.empty()};
}

Uploader::Sent Uploader::upload_frame(Lane& lane, const std::shared_ptr<Staged>& sources,
                                      GstBuffer* metadata) {
  const foreign::Frame frame = frame_writer_->acquire(video_, device_pool_.placement());
  lane.submit(
      {.reads = sources->reads, .writes = frame.block.get(), .bytes = video_.size, .keep = sources},
      [&](Stream& stream) {
        copy_frame(stream, frame.block->data(), frame.layout, sources->transfers.front().from,
                   video_);
      });
  return {frame_writer_->hand_over(metadata), frame.block->log(), true};
}

}  // namespace cudachunk

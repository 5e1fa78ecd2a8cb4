#include "plugins/elements/upload/uploader.hpp"

#include <algorithm>

#include "kernels/operations/common/byte_order.hpp"
#include "kernels/runtime/timing/profiler_range.hpp"
#include "plugins/format/planes.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {
namespace {

bool is_direct(const Piece& piece) {
  return piece.pinned != nullptr && piece.size >= kLeastDmaBytes;
}

// Logged for an application that asks when its buffer has been read.
std::vector<const Block*> blocks_of(const Cut& cut) {
  std::vector<const Block*> blocks;
  blocks.reserve(cut.pieces.size());
  for (const Piece& piece : cut.pieces) blocks.push_back(piece.pinned);
  return blocks;
}

}  // namespace

Uploader::Uploader(const Placement& placement)
    : device_pool_{placement, Space::kDevice},
      staging_pool_{placement, Space::kPinned},
      source_pool_{std::make_shared<BlockPool>(placement, Space::kPinned)},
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
  if (!std::ranges::all_of(cut.pieces, is_direct)) staged->block = staging_pool_.acquire(cut.size);

  std::vector<HostCopy> copies;
  bool staging = false;  // Neighbours in the staging block travel as one.
  for (std::size_t offset = 0; const Piece& piece : cut.pieces) {
    if (is_direct(piece)) {
      staged->transfers.push_back({offset, piece.data, piece.size});
    } else {
      std::byte* to = staged->block->data() + offset;
      copies.push_back({to, piece.data, piece.size});
      if (!staging) staged->transfers.push_back({offset, to, 0});
      staged->transfers.back().size += piece.size;
    }
    staging = !is_direct(piece);
    offset += piece.size;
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
  std::erase_if(cut.pieces, std::not_fn(is_direct));
  if (frame_writer_ != nullptr) return upload_frame(lane, sources, chunk.get());

  BlockPtr block = device_pool_.acquire(cut.size);
  lane.submit({.reads = blocks_of(cut), .writes = block.get(), .bytes = cut.size, .keep = sources},
              [&](Stream& stream) {
                for (const auto& [offset, from, size] : sources->transfers) {
                  stream.copy(block->data() + offset, from, size);
                }
                kernels::swap_bytes(stream, {block->data(), cut.size}, swapped_bytes_);
              });
  gst_buffer_append_memory(chunk.get(), wrap_block(Space::kDevice, block, cut.size).release());
  return {std::move(chunk), block->log()};
}

Uploader::Sent Uploader::upload_frame(Lane& lane, const std::shared_ptr<Staged>& sources,
                                      GstBuffer* metadata) {
  const foreign::Frame frame = frame_writer_->acquire(video_, device_pool_.placement());
  lane.submit({.reads = blocks_of(sources->cut),
               .writes = frame.block.get(),
               .bytes = video_.size,
               .keep = sources},
              [&](Stream& stream) {
                copy_frame(stream, frame.block->data(), frame.layout,
                           sources->transfers.front().from, video_);
              });
  return {frame_writer_->hand_over(metadata), frame.block->log()};
}

}  // namespace cudachunk

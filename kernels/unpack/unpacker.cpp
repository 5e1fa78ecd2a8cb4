#include "kernels/unpack/unpacker.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/operations/common/byte_order.hpp"
#include "kernels/operations/common/for_each.hpp"
#include "kernels/runtime/lane.hpp"
#include "kernels/unpack/lz4_check.hpp"
#include "kernels/unpack/nvcomp.hpp"
#include "kernels/unpack/tables.hpp"

namespace cudachunk::store {
namespace {

using kernels::Divisor;
using kernels::for_each;
using kernels::parts_of;

// Arrays that lie alike in a pinned block and on the device, so that they cross as one transfer.
class Mirror {
 public:
  template <class... Arrays>
  Mirror(BlockPool& pinned, kernels::Workspace& space, Stream& stream, const Arrays&... arrays)
      : size_{(room_for(arrays) + ...)},
        host_{pinned.acquire(size_)},
        device_{space.reserve<std::byte>(stream, size_)} {
    std::size_t at = 0;
    ((std::ranges::copy(std::as_bytes(std::span{arrays}), host_->data() + at),
      offsets_.emplace(&arrays, at), at += room_for(arrays)),
     ...);
  }

  void upload(Stream& stream) const { stream.copy(device_, host_->data(), size_); }

  // The copy of an array that it was made with.
  template <class T>
  [[nodiscard]] T* on_device(const std::vector<T>& array) const {
    return reinterpret_cast<T*>(device_ + offsets_.at(&array));
  }

 private:
  template <class T>
  static std::size_t room_for(const std::vector<T>& array) {
    return parts_of(array.size() * sizeof(T), kBlockAlignment) * kBlockAlignment;
  }

  std::size_t size_;
  BlockPtr host_;
  std::byte* device_;
  std::map<const void*, std::size_t> offsets_;
};

template <std::size_t ElementBytes = 1>
void unshuffle(Stream& stream, std::size_t element_bytes, std::size_t chunk_bytes,
               std::span<const ShuffledChunk> chunks) {
  if constexpr (ElementBytes < 8) {
    if (element_bytes != ElementBytes)
      return unshuffle<2 * ElementBytes>(stream, element_bytes, chunk_bytes, chunks);
  }
  const std::size_t elements = chunk_bytes / ElementBytes;
  const Divisor groups{parts_of(elements, 8)};
  for_each(stream, chunks.size() * groups.value(),
           Unshuffling<ElementBytes>{chunks.data(), elements, groups});
}

void place(Stream& stream, const Batch& batch, std::span<const Placing::Entry> chunks,
           const std::byte* fill, std::byte* to) {
  const Grid& grid = batch.array().grid();
  Placing job{chunks.data(),      fill, to, grid.sample_bytes(), Divisor{product_of(grid.chunk())},
              grid.order().size()};
  std::ranges::transform(grid.order(), job.axes.begin(), [&](std::size_t axis) {
    return Placing::Axis{Divisor{grid.chunk()[axis]},
                         axis == 0 ? batch.items().size() : grid.shape()[axis],
                         grid.strides()[axis]};
  });
  for_each(stream, chunks.size() * job.samples.value(), job);
}

}  // namespace

class Unpacker::Worker {
 public:
  Worker(const std::shared_ptr<Device>& device, const TrackOwner& owner)
      : spaces_{kernels::Workspace{device}, kernels::Workspace{device}, kernels::Workspace{device}},
        table_space_{device},
        verdict_space_{device},
        library_space_{device},
        lane_{std::make_shared<Lane>(device, owner, Engine::kCompute,
                                     std::make_shared<Progress>([](const auto&) {}))} {}

  // Whether every block was whole.
  bool unpack(const PackedBatch& packed, const Block& result, BlockPool& pinned) {
    const Batch& batch = packed.batch();
    const ChunkedArray& array = batch.array();
    const Tables tables{packed, result.data(), spaces_, lane_->stream()};
    std::vector<std::byte> fill(array.grid().sample_bytes());
    array.fill(fill);
    const std::vector one_literal{std::byte{0x10}, std::byte{}};
    const Mirror mirror{
        pinned,    table_space_, lane_->stream(), tables.from,     tables.packed_sizes,
        tables.to, tables.sizes, tables.copies,   tables.shuffled, tables.unplaced,
        fill,      one_literal};

    // The sizes that were found, then their statuses, and one more from the check of LZ4.
    const std::size_t count = tables.sizes.size();
    const std::size_t verdict_bytes = (count + 1) * (sizeof(std::size_t) + sizeof(int));
    auto* verdict = verdict_space_.reserve<std::byte>(lane_->stream(), verdict_bytes);
    const BlockPtr verdict_copy = pinned.acquire(verdict_bytes);
    const Decompression blocks{
        .method = packed.scheme().method,
        .count = count,
        .most_bytes = count == 0 ? 0 : std::ranges::max(tables.sizes),
        .all_bytes = std::reduce(tables.sizes.begin(), tables.sizes.end()),
        .from = mirror.on_device(tables.from),
        .packed_sizes = mirror.on_device(tables.packed_sizes),
        .to = mirror.on_device(tables.to),
        .sizes = mirror.on_device(tables.sizes),
        .found_sizes = reinterpret_cast<std::size_t*>(verdict),
        .statuses = reinterpret_cast<int*>(verdict + count * sizeof(std::size_t))};

    lane_->submit({.writes = &result, .bytes = batch.size()}, [&](Stream& stream) {
      mirror.upload(stream);
      for (const auto& [from, to, size] : tables.transfers) stream.copy(to, from, size);
      stream.zero(verdict, verdict_bytes);
      if (blocks.method == Method::kLz4) {
        for_each(stream, count * Lz4Checking::kThreads,
                 Lz4Checking{mirror.on_device(tables.from), mirror.on_device(tables.packed_sizes),
                             blocks.sizes, mirror.on_device(one_literal), blocks.statuses + count});
      }
      decompress(stream, *lane_->device(), blocks, library_space_);
      for_each(stream, tables.copies.size() * Copying::kThreads,
               Copying{mirror.on_device(tables.copies)});
      unshuffle(stream, packed.scheme().element_bytes, array.grid().chunk_bytes(),
                {mirror.on_device(tables.shuffled), tables.shuffled.size()});
      place(stream, batch, {mirror.on_device(tables.unplaced), tables.unplaced.size()},
            mirror.on_device(fill), result.data());
      kernels::swap_bytes(stream, {result.data(), batch.size()},
                          array.description().type.swapped_bytes());
      stream.copy(verdict_copy->data(), verdict, verdict_bytes);
    });
    static_cast<void>(lane_->wait_until(0, Interrupt{}));

    const auto* found = reinterpret_cast<const std::size_t*>(verdict_copy->data());
    const std::span statuses{reinterpret_cast<const int*>(found + count), count + 1};
    return std::ranges::equal(tables.sizes, std::span{found, count}) &&
           std::ranges::all_of(statuses, std::logical_not{});
  }

 private:
  Tables::Spaces spaces_;
  kernels::Workspace table_space_;
  kernels::Workspace verdict_space_;
  kernels::Workspace library_space_;
  std::shared_ptr<Lane> lane_;  // Last, so that its work ends before the spaces go.
};

Unpacker::Unpacker(const Placement& placement, TrackOwner owner)
    : owner_{std::move(owner)},
      pinned_{placement, Space::kPinned},
      results_{placement, Space::kDevice} {
  require_nvcomp(*placement.device);
}

Unpacker::~Unpacker() = default;

std::unique_ptr<Unpacker::Worker> Unpacker::take_worker() {
  if (const std::scoped_lock lock{mutex_}; !idle_.empty()) {
    auto worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }
  return std::make_unique<Worker>(placement().device, owner_);
}

BlockPtr Unpacker::unpack(const PackedBatch& packed) {
  auto worker = take_worker();
  const BlockPtr result = results_.acquire(packed.batch().size());
  const bool is_whole = worker->unpack(packed, *result, pinned_);
  const std::scoped_lock lock{mutex_};
  idle_.push_back(std::move(worker));
  return is_whole ? result : nullptr;
}

}  // namespace cudachunk::store

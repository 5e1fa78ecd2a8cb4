#include "plugins/elements/filesrc/input_dataset.hpp"

#include <algorithm>

#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

using kernels::parts_of;

constexpr std::size_t kMiB = std::size_t{1} << 20;

// A row of chunks that is larger is read in several buffers, each of which unpacks all of it.
constexpr std::size_t kMostRowBytes = 2048 * kMiB;
constexpr std::size_t kMostAheadBytes = 1024 * kMiB;

// One warp of a GPU unpacks a block, far more slowly than a processor. So only many at once are
// faster.
constexpr std::size_t kMostDeviceBlockBytes = kMiB;
constexpr std::size_t kBlocksAtOnce = 1024;
constexpr std::size_t kDevicePartBytes = 4 * kMiB;
// With its spaces and the pool of results, unpacking takes about thirty batches of the GPU's
// memory.
constexpr std::size_t kBatchesInMemory = 128;

std::uint64_t row_bytes_of(const store::Grid& grid) {
  return std::min(grid.chunk().front(), grid.shape().front()) * grid.item_bytes();
}

}  // namespace

InputDataset::InputDataset(const store::Dataset& dataset, Options options)
    : dataset_{dataset}, options_{std::move(options)} {
  for (std::uint64_t end = 0; const store::Dataset::Part& part : dataset.parts)
    ends_.push_back(end += part.size);
}

std::unique_ptr<Read> InputDataset::plan(kernels::Interval rest, GstAllocator* allocator) {
  const std::size_t number = std::ranges::upper_bound(ends_, rest.first) - ends_.begin();
  if (number != part_) open_part(number, allocator);
  const store::Dataset::Part& part = dataset_.parts.at(number);
  const auto item_at = [&](std::uint64_t byte) {
    return (byte - (ends_[number] - part.size) + part.first) / array_->grid().item_bytes();
  };
  kernels::Interval items{item_at(rest.first), item_at(std::min(rest.end, ends_[number]))};

  if (scheme_ && (device_->insists || !device_->has_failed)) {
    const std::size_t least = kChunksPerBatch * options_.chunk_bytes;
    const std::size_t bytes = std::clamp(kBlocksAtOnce * scheme_->block_bytes, least, 4 * least);
    items.end = end_of_buffer(
        items,
        std::min(bytes, device_->unpacker.placement().device->memory_bytes() / kBatchesInMemory));
    auto read = std::make_unique<DeviceRead>(store::Batch{array_, items, kDevicePartBytes},
                                             *scheme_, *device_);
    // Small batches are unpacked so soon that the time to read one would show.
    read->least_ahead = read->size <= least ? 8 : 4;
    return read;
  }
  items.end = end_of_buffer(items, options_.buffer_bytes);
  auto read = read_on_host({array_, items, Read::kPartBytes}, allocator);
  if (!array_->is_plain())
    read->least_ahead += std::min(options_.threads / read->parts, kMostAheadBytes / read->size);
  return read;
}

// It also keeps to downstream's items, though that may cut a row.
std::uint64_t InputDataset::end_of_buffer(kernels::Interval items, std::size_t bytes) const {
  const store::Grid& grid = array_->grid();
  const std::uint64_t row = array_->is_plain() ? 1 : grid.chunk().front();
  const std::uint64_t wanted = items.first + bytes / grid.item_bytes();
  const std::uint64_t end = std::max(wanted / row, items.first / row + 1) * row;
  const std::uint64_t count =
      std::min(end - items.first, std::max(bytes, kMostRowBytes) / grid.item_bytes());
  const std::uint64_t group = std::max<std::uint64_t>(options_.item_bytes / grid.item_bytes(), 1);
  return std::min(items.first + std::max<std::uint64_t>(parts_of(count, group), 1) * group,
                  items.end);
}

void InputDataset::open_part(std::size_t number, GstAllocator* allocator) {
  part_ = SIZE_MAX;
  array_ = dataset_.parts.at(number).open();
  const std::string& title = array_->description().title;
  scheme_ = store::Scheme::of(*array_);
  if (const std::string objection = objection_to_device(dataset_.parts[number].size, allocator);
      !objection.empty()) {
    if (options_.unpacking == Unpacking::kGpu)
      throw SettingsError{"unpack=gpu cannot be served for " + title + ". " + objection};
    log_info("Reading " + title + " on the host. " + objection);
    scheme_.reset();
  } else {
    log_info("Unpacking " + title + " on " + device_->unpacker.placement().device->name());
  }
  const store::Grid& grid = array_->grid();
  const std::uint64_t passes =
      parts_of(row_bytes_of(grid), std::max(kMostRowBytes, grid.item_bytes()));
  if (!array_->is_plain() && passes > 1 && !std::exchange(has_warned_, true)) {
    warn_user("Each chunk of " + title + " is read " + std::to_string(passes) +
              " times, because a row of them is beyond 2 GiB. "
              "Chunks that are shorter than " +
              to_string(grid.chunk()) + " along the first axis would be faster.");
  }
  part_ = number;
}

// Empty if there is none, and then `device_` is set.
std::string InputDataset::objection_to_device(std::uint64_t size, GstAllocator* allocator) {
  if (options_.unpacking == Unpacking::kHost) return "That is what unpack says.";
  if (!array_->description().has_places) return "Its library must read it.";
  if (!scheme_)
    return "A GPU unpacks only chunks in LZ4, zstd or bitshuffle, with up to " +
           std::to_string(store::Scheme::kMostAxes) + " axes.";
  const auto placement = device_ ? device_->unpacker.placement() : placement_of(allocator);
  if (!placement) return "It needs cudaupload after this element, with no tee between them.";
  if (options_.unpacking == Unpacking::kAuto) {
    const Device& device = *placement->device;
    if (device.backend() != Backend::kCuda) return "There is no GPU.";
    if (scheme_->method == store::Method::kCopy) return "It is not compressed.";
    if (size < kChunksPerBatch * options_.chunk_bytes) return "It is small.";
    if (scheme_->block_bytes > kMostDeviceBlockBytes)
      return "Its blocks are too large to keep a GPU busy.";
    if (row_bytes_of(array_->grid()) > device.memory_bytes() / kBatchesInMemory)
      return "Its rows of chunks would take too much of the GPU's memory.";
  }
  try {
    if (!device_)
      device_ = std::make_unique<DeviceUnpacking>(*placement, options_.owner,
                                                  options_.unpacking == Unpacking::kGpu);
    return {};
  } catch (const UserError& error) {
    return error.what();
  }
}

}  // namespace cudachunk

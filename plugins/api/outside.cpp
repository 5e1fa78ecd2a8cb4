#include "plugins/api/outside.hpp"

#include <gst/cudachunk/cudachunk.h>

#include <map>
#include <mutex>

#include "kernels/runtime/watcher.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/device_choice.hpp"

namespace cudachunk {

Placement outside_placement(int device_id) {
  if (device_id < GST_CUDA_CHUNK_DEVICE_HOST) {
    throw SettingsError{std::to_string(device_id) +
                        " is no device. Use a GPU's index, GST_CUDA_CHUNK_DEVICE_AUTO or "
                        "GST_CUDA_CHUNK_DEVICE_HOST."};
  }
  std::shared_ptr<Device> device;
  if (device_id == GST_CUDA_CHUNK_DEVICE_AUTO) {
    device = choose_device(nullptr, default_backend(), -1);
  } else {
    device = device_id >= 0 ? open_cuda_device(device_id) : open_host_device();
  }
  static std::mutex mutex;
  static auto& placements = *new std::map<const Device*, Placement>;  // As lasting as the devices.
  const std::scoped_lock lock{mutex};
  return placements.try_emplace(device.get(), Placement{device, kDefaultDepth}).first->second;
}

MemoryPtr wrap_outside(int device_id, std::span<std::byte> bytes, CUstream_st* stream,
                       std::function<void()> release) {
  if (bytes.empty() || bytes.data() == nullptr)
    throw SettingsError{"There is no memory to wrap: its address or size is 0."};
  Placement placement = outside_placement(device_id);
  Fence filled;
  if (placement.device->backend() == Backend::kCuda) {
    // A kernel's fault on a wrong address would break CUDA for the whole process.
    const int holder = gpu_holding(bytes.data());
    if (holder < 0 || gpu_holding(&bytes.back()) != holder ||
        (device_id >= 0 && device_id != holder)) {
      throw SettingsError{"The " + std::to_string(bytes.size()) +
                          " bytes to wrap are not all memory of " +
                          (device_id >= 0 ? "GPU " + std::to_string(device_id) : "a GPU") +
                          ". Push host memory as an ordinary buffer, through cudaupload."};
    }
    placement = outside_placement(holder);
    filled = FencedStream::borrow(placement.device, placement.device->borrow_stream(stream)).mark();
  }
  const std::shared_ptr<const void> owner{
      bytes.data(), [release = std::move(release)](const void*) { release(); }};
  auto block = std::make_unique<Block>(std::move(placement), bytes, owner);
  block->log()->add(Access::kWrite, std::move(filled));
  return wrap_block(Space::kDevice, free_when_idle(std::move(block)), bytes.size());
}

}  // namespace cudachunk

#include "kernels/operations/common/workspace.hpp"

#include <algorithm>
#include <utility>

#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {

std::byte* Workspace::reserve_bytes(Stream& stream, std::size_t bytes) {
  if (block_ && block_->capacity() >= bytes) return block_->data();
  if (block_) stream.finish();
  block_.reset();
  // With room to spare, because chunks vary and growing stalls.
  constexpr std::size_t kLeast = std::size_t{1} << 20;
  const std::size_t capacity = std::max(bytes + bytes / 2, kLeast);
  log_info("Allocating a workspace of " + std::to_string(capacity) + " bytes, as " +
           std::to_string(bytes) + " are needed");
  block_ = std::make_unique<Block>(Placement{device_}, Space::kDevice, capacity);
  return block_->data();
}

const float* Workspace::fill(Stream& stream, const npy::Array& array, int parts, float gain) try {
  check_fits(array, parts * sizeof(float), *device_);
  std::vector<float> values = array.finite_values();
  for (float& value : values) value *= gain;
  if (parts == 2 && !array.is_complex()) {
    values.resize(2 * array.count());
    for (std::size_t n = array.count(); n-- > 1;) values[2 * n] = std::exchange(values[n], 0.0F);
  }
  return fill(stream, values);
} catch (const OutOfMemory&) {
  array.refuse("does not fit the memory that is free on " + device_->name() + ".");
} catch (const std::bad_alloc&) {
  array.refuse("does not fit the host's memory.");
}

void check_fits(const npy::Array& array, std::size_t bytes, const Device& device) {
  if (array.count() <= device.memory_bytes() / bytes) return;
  array.refuse("has the shape " + to_string(array.shape()) + ", which does not fit the " +
               std::to_string(device.memory_bytes()) + " bytes of " + device.name() + ".");
}

}  // namespace cudachunk::kernels

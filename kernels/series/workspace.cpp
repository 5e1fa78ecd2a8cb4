#include "kernels/series/workspace.hpp"

#include <algorithm>
#include <utility>

#include "kernels/series/for_each.hpp"

namespace cudachunk::kernels {

std::byte* Workspace::reserve_bytes(Stream& stream, std::size_t bytes) {
  if (block_ && block_->capacity() >= bytes) return block_->data();
  if (block_) stream.finish();
  block_.reset();
  // With room to spare, because chunks vary and growing stalls.
  constexpr std::size_t kLeast = std::size_t{1} << 20;
  block_ = std::make_unique<Block>(Placement{device_}, Space::kDevice,
                                   std::max(bytes + bytes / 2, kLeast));
  return block_->data();
}

const float* Workspace::fill(Stream& stream, const Numbers& numbers, int parts) {
  std::vector<float> values;
  for (const auto number : numbers) {
    values.push_back(static_cast<float>(number.real()));
    if (parts == 2) values.push_back(static_cast<float>(number.imag()));
  }
  auto* to = reserve<float>(stream, values.size());
  device_->copy_now(reinterpret_cast<std::byte*>(to), std::as_bytes(std::span{values}).data(),
                    values.size() * sizeof(float));
  return to;
}

const float* History::keep(Stream& stream, const Series& now, std::size_t count) {
  if (count != 0) {
    std::swap(sides_[0], sides_[1]);
    const int parts = now.encoding.parts;
    auto* to = sides_[0].reserve<float>(stream, count * now.channels * parts);
    const auto first = static_cast<std::int64_t>(now.items) - static_cast<std::int64_t>(count);
    for_each(stream, count * now.channels, Gathering{before(now), first, to, parts});
    data_ = to;
  }
  kept_ = count;
  return data_;
}

}  // namespace cudachunk::kernels

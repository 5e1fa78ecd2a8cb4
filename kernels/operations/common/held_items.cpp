#include "kernels/operations/common/held_items.hpp"

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/gathering.hpp"

namespace cudachunk::kernels {

HeldItems::HeldItems(const std::shared_ptr<Device>& device, Stream& stream)
    : sides_{Workspace{device}, Workspace{device}} {
  load_jobs<Holding>(stream);
}

void HeldItems::keep(Stream& stream, const Window& window, std::size_t count) {
  count_ = count;
  if (count == 0) return;
  std::swap(sides_[0], sides_[1]);
  const std::size_t samples = count * window.channels;
  auto* to = sides_[0].reserve<std::uint8_t>(stream, samples * window.encoding.sample_bytes());
  for_each(stream, samples, Holding{window, static_cast<std::int64_t>(window.count - count), to});
  data_ = to;
}

}  // namespace cudachunk::kernels

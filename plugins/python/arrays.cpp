#include "plugins/python/arrays.hpp"

#include "kernels/runtime/host/copy_threads.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk::python {

void copy_to_host(GstBuffer* from, std::byte* to) {
  // They are held for good, since starting them would be much of a small array's time.
  static CopyThreads& threads = **new std::shared_ptr{CopyThreads::shared()};
  const MemoryPtr memory{gst_buffer_get_all_memory(from)};
  GstMapInfo map{};
  if (!memory || !gst_memory_map(memory.get(), &map, GST_MAP_READ))
    throw FormatError{"The buffer's memory cannot be mapped."};
  const MapPtr mapped{&map};
  CopyThreads::Batch{threads, {{to, reinterpret_cast<const std::byte*>(map.data), map.size}}}
      .finish();
}

SamplePtr collect(GstElement* sink, const GstCaps* caps, std::span<std::byte>& room,
                  Clock::duration duration) {
  const Clock::time_point end = Clock::now() + duration;
  for (Clock::duration left = duration; left.count() >= 0; left = end - Clock::now()) {
    GstSample* pulled = nullptr;
    g_signal_emit_by_name(sink, "try-pull-sample",
                          static_cast<GstClockTime>(std::chrono::nanoseconds{left}.count()),
                          &pulled);
    SamplePtr sample{pulled};
    if (!sample) break;
    GstBuffer* buffer = gst_sample_get_buffer(pulled);
    const std::size_t size = gst_buffer_get_size(buffer);
    if (size == 0) continue;
    if (size > room.size() || gst_sample_get_caps(pulled) != caps) return sample;
    copy_to_host(buffer, room.data());
    room = room.subspan(size);
  }
  return nullptr;
}

void join(GstBuffer* to, std::size_t offset, std::span<GstBuffer* const> parts) {
  const BlockView target = device_view(to, 0);
  FencedStream stream{target.block->placement().device, "join"};
  for (const Fence& fence : target.block->log()->conflicts(Access::kWrite)) stream.wait(fence);
  for (GstBuffer* part : parts) {
    const BlockView view = device_view(part, 0);
    if (offset + view.size > target.size) throw std::logic_error{"The parts exceed their whole"};
    for (const Fence& fence : view.block->log()->conflicts(Access::kRead)) stream.wait(fence);
    stream.stream().copy(target.data() + offset, view.data(), view.size);
    offset += view.size;
  }
  stream.mark().wait();
}

}  // namespace cudachunk::python

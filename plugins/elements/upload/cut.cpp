#include "plugins/elements/upload/cut.hpp"

#include <algorithm>

#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {

Input::Mapping::~Mapping() {
  if (map.memory != nullptr) gst_memory_unmap(map.memory, &map);
}

Input::Input(BufferPtr buffer, Backend backend) : buffer_{std::move(buffer)} {
  const guint count = gst_buffer_n_memory(buffer_.get());
  if (count != 1) several_ = std::vector<Mapping>(count);
  mappings_ = count == 1 ? std::span{&only_, 1} : several_;
  for (guint i = 0; Mapping & mapping : mappings_) {
    GstMemory* memory = gst_buffer_peek_memory(buffer_.get(), i++);
    if (memory->size == 0) continue;
    if (!gst_memory_map(memory, &mapping.map, GST_MAP_READ)) {
      throw FormatError{"The input's memory cannot be mapped for reading."};
    }
    size_ += mapping.map.size;
    const BlockPtr block = view_of(memory, Space::kPinned).block;
    if (block && block->placement().device->backend() == backend) mapping.pinned = block.get();
  }
}

void Input::append_to(Cut& cut, std::size_t offset, std::size_t size) const {
  cut.size += size;
  for (const Mapping& mapping : mappings_) {
    const GstMapInfo& map = mapping.map;
    const std::size_t skipped = std::min(offset, map.size);
    const std::size_t taken = std::min(size, map.size - skipped);
    if (taken != 0) {
      cut.pieces.push_back({reinterpret_cast<const std::byte*>(map.data) + skipped, taken,
                            mapping.pinned, shared_from_this()});
    }
    offset -= skipped;
    size -= taken;
  }
}

}  // namespace cudachunk

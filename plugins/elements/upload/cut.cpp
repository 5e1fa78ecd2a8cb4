#include "plugins/elements/upload/cut.hpp"

#include <algorithm>

#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {

void Input::Unmapper::operator()(GstMapInfo* map) const noexcept {
  if (map->memory != nullptr) gst_memory_unmap(map->memory, map);
  delete map;
}

Input::Input(BufferPtr buffer, Backend backend) : buffer_{std::move(buffer)} {
  for (guint i = 0; i < gst_buffer_n_memory(buffer_.get()); ++i) {
    GstMemory* memory = gst_buffer_peek_memory(buffer_.get(), i);
    if (memory->size == 0) continue;
    std::unique_ptr<GstMapInfo, Unmapper> map{new GstMapInfo{}};
    if (!gst_memory_map(memory, map.get(), GST_MAP_READ)) {
      throw FormatError{"The input's memory cannot be mapped for reading."};
    }
    const BlockPtr block = view_of(memory, Space::kPinned).block;
    size_ += map->size;
    const bool pinned = block && block->placement().device->backend() == backend;
    mappings_.push_back({std::move(map), pinned ? block.get() : nullptr});
  }
}

void Input::append_to(Cut& cut, std::size_t offset, std::size_t size) const {
  cut.size += size;
  for (const auto& [map, pinned] : mappings_) {
    const std::size_t skipped = std::min(offset, map->size);
    const std::size_t taken = std::min(size, map->size - skipped);
    if (taken != 0) {
      cut.pieces.push_back({reinterpret_cast<const std::byte*>(map->data) + skipped, taken, pinned,
                            shared_from_this()});
    }
    offset -= skipped;
    size -= taken;
  }
}

}  // namespace cudachunk

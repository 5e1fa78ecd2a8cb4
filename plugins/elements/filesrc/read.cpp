#include "plugins/elements/filesrc/read.hpp"

#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {

HostRead::HostRead(GstAllocator* allocator, std::size_t bytes, std::size_t part_count, Fill fill)
    : Read{bytes, part_count}, fill_{std::move(fill)} {
  MemoryPtr memory = allocator != nullptr ? MemoryPtr{gst_allocator_alloc(allocator, size, nullptr)}
                                          : try_system_memory(size);
  if (memory) gst_buffer_append_memory(buffer_.get(), memory.release());
  if (gst_buffer_get_size(buffer_.get()) != size ||
      !gst_buffer_map(buffer_.get(), &map_, GST_MAP_WRITE)) {
    throw FileError{GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                    "Out of host memory for a buffer of " + std::to_string(size) +
                        " bytes to read ahead into. Lower chunk-size on cudaupload, or the size "
                        "of one item: dims on cudaupload, or the shape of the file at location."};
  }
}

HostRead::~HostRead() {
  if (buffer_) gst_buffer_unmap(buffer_.get(), &map_);
}

void HostRead::fill(std::size_t part) {
  fill_(part, {reinterpret_cast<std::byte*>(map_.data), size});
}

BufferPtr HostRead::finish() {
  gst_buffer_unmap(buffer_.get(), &map_);
  return std::move(buffer_);
}

}  // namespace cudachunk

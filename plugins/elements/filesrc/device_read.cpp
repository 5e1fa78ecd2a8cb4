#include "plugins/elements/filesrc/device_read.hpp"

#include "kernels/runtime/log.hpp"
#include "plugins/memory/memory.hpp"

namespace cudachunk {

std::unique_ptr<Read> read_on_host(const store::Batch& batch, GstAllocator* allocator) {
  return std::make_unique<HostRead>(allocator, batch.size(), batch.parts(),
                                    std::bind_front(&store::Batch::read, batch));
}

DeviceRead::DeviceRead(const store::Batch& batch, const store::Scheme& scheme,
                       DeviceUnpacking& device)
    : Read{batch.size(), batch.parts()},
      batch_{batch},
      device_{device},
      packed_{std::make_unique<store::PackedBatch>(batch, scheme)} {}

void DeviceRead::fill(std::size_t part) try {
  packed_->read(part, device_.unpacker.pinned());
} catch (const UserError&) {
  is_readable_ = false;
} catch (const OutOfMemory&) {
  if (device_.insists) throw;
  is_readable_ = false;
}

BlockPtr DeviceRead::unpack() const try {
  return is_readable_ ? device_.unpacker.unpack(*packed_) : nullptr;
} catch (const UserError&) {
  if (device_.insists) throw;
  return nullptr;
} catch (const OutOfMemory& error) {
  if (!device_.insists) return nullptr;
  throw DeviceError{std::string{error.what()} + " That was to unpack " +
                    batch_.array().description().title + ". Set unpack=host on cudachunkfilesrc."};
} catch (const DeviceError& error) {
  throw DeviceError{
      batch_.array().title_of(batch_.share_of(0).first) +
      ", or a later one, was being unpacked when the GPU failed. " + error.what() +
      " Set unpack=host on cudachunkfilesrc, which also tells if a chunk is damaged."};
}

void DeviceRead::complete() {
  result_ = unpack();
  packed_.reset();
  if (result_) return;
  log_info("Reading items from " + std::to_string(batch_.items().first) +
           " on again, as the device cannot unpack them");
  device_.has_failed = true;
  again_ = read_on_host(batch_, nullptr);
  for (std::size_t part = 0; part < parts; ++part) again_->fill(part);
}

BufferPtr DeviceRead::finish() {
  if (again_) return again_->finish();
  BufferPtr buffer{gst_buffer_new()};
  gst_buffer_append_memory(buffer.get(),
                           wrap_block(Space::kDevice, std::move(result_), size).release());
  return buffer;
}

}  // namespace cudachunk

#include "plugins/elements/filesrc/input_file.hpp"

#include <algorithm>

#include "kernels/formats/npy/fortran.hpp"
#include "kernels/operations/common/byte_order.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {

InputFile::InputFile(const Contents& contents, std::size_t buffer_bytes)
    : contents_{contents}, buffer_bytes_{buffer_bytes} {
  for (std::uint64_t end = 0; const Contents::Extent& extent : contents_.extents)
    ends_.push_back(end += extent.size);
}

std::unique_ptr<Read> InputFile::plan(kernels::Interval rest, GstAllocator* allocator) {
  const std::size_t size = std::min(buffer_bytes_, rest.size());
  return std::make_unique<HostRead>(
      allocator, size, kernels::parts_of(size, Read::kPartBytes),
      [this, first = rest.first](std::size_t part, std::span<std::byte> all) {
        const std::size_t at = part * Read::kPartBytes;
        read(all.subspan(at, std::min(Read::kPartBytes, all.size() - at)), first + at);
      });
}

void InputFile::check_size() const {
  contents_.file->check_size(contents_.extents.back().offset + contents_.extents.back().size);
}

void InputFile::read(std::span<std::byte> to, std::uint64_t offset) const {
  if (const auto& header = contents_.fortran) {
    npy::gather_rows(*header, all_stored(), offset / header->encoding.sample_bytes(), to);
  } else {
    read_stored(to, offset);
  }
  kernels::swap_bytes(to, contents_.stored.swapped_bytes());
}

void InputFile::read_stored(std::span<std::byte> to, std::uint64_t offset) const {
  for (auto end = std::ranges::upper_bound(ends_, offset); !to.empty(); ++end) {
    const Contents::Extent& extent = contents_.extents.at(end - ends_.begin());
    const std::size_t bytes = std::min<std::uint64_t>(to.size(), *end - offset);
    contents_.file->read(to.first(bytes), extent.offset + extent.size - (*end - offset));
    to = to.subspan(bytes);
    offset += bytes;
  }
}

// The first reader loads it, and the others wait.
std::span<const std::byte> InputFile::all_stored() const {
  const std::scoped_lock lock{mutex_};
  if (!loaded_) {
    Owned<void, g_free> memory{g_try_malloc(ends_.back())};
    if (!memory) {
      throw FileError{GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                      contents_.file->title() +
                          " is in Fortran order, and putting that right needs more memory than is "
                          "free. Save numpy.ascontiguousarray(array) instead, or array.T."};
    }
    read_stored({static_cast<std::byte*>(memory.get()), ends_.back()}, 0);
    loaded_ = std::move(memory);
  }
  return {static_cast<const std::byte*>(loaded_.get()), ends_.back()};
}

}  // namespace cudachunk

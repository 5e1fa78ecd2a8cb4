#include "plugins/elements/upload/gatherer.hpp"

#include <algorithm>
#include <vector>

#include "plugins/gobject/error.hpp"
#include "plugins/memory/memory.hpp"
#include "plugins/stream/metadata.hpp"

namespace cudachunk {
namespace {

// A held buffer costs some hundred bytes however small it is, so their number is bounded too.
constexpr std::size_t kMostBuffers = 4096;

constexpr std::size_t kSlabBytes = std::size_t{1} << 20;

}  // namespace

Gatherer::Gatherer(const Format& format, std::size_t chunk_bytes, Backend backend,
                   GstAllocator* allocator)
    : stamper_{format},
      unit_{unit_bytes(format)},
      chunk_bytes_{chunk_bytes},
      backend_{backend},
      allocator_{allocator} {}

bool Gatherer::continues(GstBuffer* next) const {
  return entries_.empty() || stamper_.continues(entries_.back().rest, next);
}

bool Gatherer::restarts(GstBuffer* next) const {
  return stamper_.breaks_at_discont() && GST_BUFFER_IS_DISCONT(next);
}

void Gatherer::add(BufferPtr buffer, bool continues, Clock::time_point now) {
  const std::size_t size = gst_buffer_get_size(buffer.get());
  // A buffer that may start or end a chunk stays itself, so that its times and offsets do too.
  const bool whole_units =
      !GST_BUFFER_PTS_IS_VALID(buffer.get()) || (bytes_ % unit_ == 0 && size % unit_ == 0);
  if (size <= kMostCopiedBytes && whole_units && !entries_.empty() &&
      bytes_ + size <= chunk_bytes_ && continues) {
    append_to_slab(std::move(buffer), size, now);
  } else {
    const Extent whole{buffer.get(), position_, size, 0, size};
    entries_.push_back({std::make_shared<Input>(std::move(buffer), backend_), whole, now});
    borrows_ = true;
  }
  newest_ = now;
  bytes_ += size;
  position_ += size;
}

// The slab stands for one long buffer, with the first one's start and the last one's end.
void Gatherer::append_to_slab(BufferPtr buffer, std::size_t size, Clock::time_point now) {
  if (entries_.back().room.size() < size) {
    BufferPtr slab = metadata_of(buffer.get());
    GST_BUFFER_DURATION(slab.get()) = 0;
    GstMemory* memory = gst_allocator_alloc(allocator_, kSlabBytes, nullptr);
    if (memory == nullptr) throw std::bad_alloc{};
    gst_buffer_append_memory(slab.get(), memory);
    GstMapInfo map{};
    if (!gst_memory_map(memory, &map, GST_MAP_WRITE)) throw std::bad_alloc{};
    const std::span room{map.data, map.size};  // Host memory, whose address outlasts the map.
    gst_memory_unmap(memory, &map);
    const Extent empty{slab.get(), position_};
    entries_.push_back({.input = std::make_shared<Input>(std::move(slab), backend_),
                        .rest = empty,
                        .arrival = now,
                        .borrowed = false,
                        .room = room});
  }
  Entry& entry = entries_.back();
  if (gst_buffer_extract(buffer.get(), 0, entry.room.data(), size) != size) {
    throw FormatError{"The input's memory cannot be mapped for reading."};
  }
  entry.room = entry.room.subspan(size);
  entry.rest.end = entry.rest.size += size;
  GstBuffer& slab = *entry.rest.buffer;
  slab.offset_end = buffer->offset_end;
  const bool timed =
      GST_CLOCK_TIME_IS_VALID(slab.duration) && GST_CLOCK_TIME_IS_VALID(buffer->duration);
  slab.duration = timed ? slab.duration + buffer->duration : GST_CLOCK_TIME_NONE;
}

bool Gatherer::has_chunks(std::size_t count) const noexcept {
  return has_unit() &&
         (bytes_ / count >=
              std::min(chunk_bytes_, stamper_.worth_merging(entries_.back().rest.buffer)) ||
          entries_.size() / count >= kMostBuffers);
}

Cut Gatherer::take() {
  const std::size_t size = std::min(bytes_ / unit_ * unit_, chunk_bytes_);
  Cut cut{.arrival = oldest()};
  std::vector<Extent> extents;
  extents.reserve(entries_.size());
  cut.pieces.reserve(entries_.size());
  for (auto entry = entries_.begin(); cut.size < size; ++entry) {
    Extent& taken = extents.emplace_back(entry->rest);
    taken.end = std::min(taken.size, taken.begin + (size - cut.size));
    entry->input->append_to(cut, taken.begin - entry->dropped, taken.end - taken.begin);
    entry->rest.begin = taken.end;
    entry->room = {};
  }
  cut.metadata = stamper_.stamp(extents);
  while (!entries_.empty() && entries_.front().rest.begin == entries_.front().rest.size) {
    entries_.pop_front();
  }
  bytes_ -= size;
  return cut;
}

void Gatherer::stop_borrowing() {
  borrows_ = false;
  for (Entry& entry : entries_) {
    if (!entry.borrowed) continue;
    const std::size_t size = entry.rest.size - entry.rest.begin;
    BufferPtr copy = metadata_of(entry.rest.buffer);
    gst_buffer_append_memory(
        copy.get(), copy_to_system_memory(entry.rest.buffer, entry.rest.begin, size).release());
    entry.input = std::make_shared<Input>(std::move(copy), backend_);
    entry.rest.buffer = entry.input->buffer();
    entry.dropped = entry.rest.begin;
    entry.borrowed = false;
  }
}

}  // namespace cudachunk

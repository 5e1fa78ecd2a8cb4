#include "plugins/upload/gatherer.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <vector>

#include "plugins/core/metadata.hpp"

namespace cudachunk {
namespace {

// A held buffer costs some hundred bytes however small it is, so their number is bounded too.
constexpr std::size_t kMostBuffers = 4096;

}  // namespace

Gatherer::Gatherer(const Format& format, std::size_t chunk_bytes)
    : ruler_{format}, unit_{unit_bytes(format)}, chunk_bytes_{chunk_bytes} {}

bool Gatherer::continues(GstBuffer* next) const {
  return entries_.empty() || ruler_.continues(entries_.back().rest, next);
}

bool Gatherer::restarts(GstBuffer* next) const {
  return ruler_.breaks_at_discont() && GST_BUFFER_IS_DISCONT(next);
}

void Gatherer::add(std::shared_ptr<const Input> input, Clock::time_point now) {
  const std::size_t size = input->size();
  const Extent whole{input->buffer(), position_, size, 0, size};
  entries_.push_back({std::move(input), whole, now});
  bytes_ += size;
  position_ += size;
}

bool Gatherer::has_chunk() const noexcept {
  return has_unit() &&
         (bytes_ >= std::min(chunk_bytes_, ruler_.worth_merging(entries_.back().rest.buffer)) ||
          entries_.size() >= kMostBuffers);
}

Cut Gatherer::take() {
  const std::size_t size = std::min(bytes_ / unit_ * unit_, chunk_bytes_);
  Cut cut{.arrival = oldest()};
  std::vector<Extent> extents;
  for (auto entry = entries_.begin(); cut.size < size; ++entry) {
    Extent& taken = extents.emplace_back(entry->rest);
    taken.end = std::min(taken.size, taken.begin + (size - cut.size));
    entry->input->append_to(cut, taken.begin - entry->dropped, taken.end - taken.begin);
    entry->rest.begin = taken.end;
  }
  cut.metadata = ruler_.stamp(extents);
  while (!entries_.empty() && entries_.front().rest.begin == entries_.front().rest.size) {
    entries_.pop_front();
  }
  bytes_ -= size;
  return cut;
}

void Gatherer::stop_borrowing(const Device& device) {
  for (Entry& entry : std::views::reverse(entries_)) {
    if (!entry.borrowed) break;
    const std::size_t size = entry.rest.size - entry.rest.begin;
    gpointer bytes = g_malloc(size);
    gst_buffer_extract(entry.rest.buffer, entry.rest.begin, bytes, size);
    BufferPtr copy = metadata_of(entry.rest.buffer);
    gst_buffer_append_memory(
        copy.get(), gst_memory_new_wrapped(GstMemoryFlags{}, bytes, size, 0, size, bytes, g_free));
    entry.input = std::make_shared<Input>(std::move(copy), device);
    entry.rest.buffer = entry.input->buffer();
    entry.dropped = entry.rest.begin;
    entry.borrowed = false;
  }
}

}  // namespace cudachunk

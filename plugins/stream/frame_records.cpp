#include "plugins/stream/frame_records.hpp"

#include "plugins/stream/list_meta.hpp"

namespace cudachunk {
namespace {

struct Records {
  using Value = FrameRecord;
  static constexpr const char* kName = "GstCudaChunkFramesMeta";
  static constexpr const char* kApi = "GstCudaChunkFramesMetaAPI";
};

}  // namespace

void add_frame_records(GstBuffer* buffer, std::vector<FrameRecord> records) {
  ListMeta<Records>::set(buffer, std::move(records));
}

std::span<const FrameRecord> frame_records(GstBuffer* buffer) {
  return ListMeta<Records>::get(buffer);
}

FrameRecord record_of(GstBuffer* frame, unsigned source, std::uint64_t number,
                      const Fitting& fitting) {
  const auto given = frame_records(frame);
  return {.source = given.size() == 1 ? given.front().source : source,
          .number = given.size() == 1 ? given.front().number : number,
          .time = frame->pts,
          .width = fitting.width,
          .height = fitting.height,
          .scale_x = static_cast<double>(fitting.scaled_width) / fitting.width,
          .scale_y = static_cast<double>(fitting.scaled_height) / fitting.height,
          .offset_x = fitting.left,
          .offset_y = fitting.top};
}

void WaitingRecords::add(std::uint64_t first, std::size_t count,
                         std::span<const FrameRecord> records) {
  for (std::size_t n = 0; n < records.size(); ++n)
    records_.emplace_back(first + n * count / records.size(), records[n]);
}

void WaitingRecords::add(std::uint64_t first, GstBuffer* buffer, std::size_t count,
                         kernels::Interval taken) {
  const auto records = frame_records(buffer);
  if (records.size() % count != 0) return;
  const std::size_t each = records.size() / count;
  add(first, taken.size(), records.subspan(taken.first * each, taken.size() * each));
}

std::vector<FrameRecord> WaitingRecords::take(std::uint64_t first, std::size_t count) {
  std::vector<FrameRecord> taken;
  std::uint64_t next = first;  // The item after those that have had a record.
  for (; !records_.empty() && records_.front().first < first + count; records_.pop_front()) {
    const auto& [item, record] = records_.front();
    if (item == next) ++next;
    if (item >= first) taken.push_back(record);
  }
  if (next != first + count) taken.clear();
  return taken;
}

}  // namespace cudachunk

#include "plugins/stream/frame_times.hpp"

#include "plugins/stream/list_meta.hpp"

namespace cudachunk {
namespace {

struct Times {
  using Value = GstClockTime;
  static constexpr const char* kName = "GstCudaChunkFrameTimesMeta";
  static constexpr const char* kApi = "GstCudaChunkFrameTimesMetaAPI";
};

}  // namespace

void add_frame_times(GstBuffer* batch, std::vector<GstClockTime> times) {
  ListMeta<Times>::set(batch, std::move(times));
}

std::span<const GstClockTime> frame_times(GstBuffer* buffer) {
  return ListMeta<Times>::get(buffer);
}

}  // namespace cudachunk

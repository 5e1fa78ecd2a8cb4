#include "plugins/stream/frame_times.hpp"

#include <array>
#include <memory>

namespace cudachunk {
namespace {

struct FrameTimesMeta {
  GstMeta meta;
  std::vector<GstClockTime> times;
};

std::vector<GstClockTime>& times_of(GstMeta* meta) {
  return reinterpret_cast<FrameTimesMeta*>(meta)->times;
}

const GstMetaInfo* meta_info() {
  static std::array<const gchar*, 1> no_tags{};
  static const GstMetaInfo* const info = gst_meta_register(
      gst_meta_api_type_register("GstCudaChunkFrameTimesMetaAPI", no_tags.data()),
      "GstCudaChunkFrameTimesMeta", sizeof(FrameTimesMeta),
      [](GstMeta* meta, gpointer, GstBuffer*) -> gboolean {
        std::construct_at(&times_of(meta));
        return TRUE;
      },
      [](GstMeta* meta, GstBuffer*) { std::destroy_at(&times_of(meta)); },
      [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark, gpointer) -> gboolean {
        add_frame_times(to, times_of(meta));
        return TRUE;
      });
  return info;
}

}  // namespace

void add_frame_times(GstBuffer* batch, std::vector<GstClockTime> times) {
  GstMeta* meta = gst_buffer_get_meta(batch, meta_info()->api);
  times_of(meta != nullptr ? meta : gst_buffer_add_meta(batch, meta_info(), nullptr)) =
      std::move(times);
}

std::span<const GstClockTime> frame_times(GstBuffer* buffer) {
  GstMeta* meta = gst_buffer_get_meta(buffer, meta_info()->api);
  if (meta == nullptr) return {};
  return times_of(meta);
}

}  // namespace cudachunk

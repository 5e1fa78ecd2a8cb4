#include "plugins/core/progress.hpp"

namespace cudachunk {

void Progress::add(const Report& report) {
  const std::scoped_lock lock{mutex_};
  reports_.push_back(report);
  ++unposted_;
}

void Progress::post() {
  if (unposted_ == 0) return;
  const std::scoped_lock posting{posting_};
  for (std::unique_lock lock{mutex_}; !reports_.empty(); lock.lock()) {
    const auto [index, bytes, gpu_time] = reports_.front();
    reports_.pop_front();
    lock.unlock();
    GstStructure* fields = gst_structure_new(
        "cudachunk-progress", "index", G_TYPE_UINT64, index, "bytes", G_TYPE_UINT64, bytes,
        "gpu-time", G_TYPE_UINT64, static_cast<guint64>(gpu_time.count()), nullptr);
    gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), fields));
    --unposted_;
  }
}

}  // namespace cudachunk

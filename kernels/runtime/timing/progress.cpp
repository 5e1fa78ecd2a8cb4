#include "kernels/runtime/timing/progress.hpp"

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
    const Report report = reports_.front();
    reports_.pop_front();
    lock.unlock();
    deliver_(report);
    --unposted_;
  }
}

}  // namespace cudachunk

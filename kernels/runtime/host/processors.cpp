#include "kernels/runtime/host/processors.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace cudachunk {
namespace {

namespace fs = std::filesystem;

// No limit is spelt "max" in version 2, which fails to parse, and -1 in version 1.
std::optional<double> quota_of(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

std::optional<double> cgroup_quota(const fs::path& root) {
  std::optional<double> tightest;
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) {
      continue;
    }
    // Walking to the top also finds a container's own group, which is mounted there.
    for (fs::path group = fs::path{path}.relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(root / "sys/fs/cgroup" / controllers / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

int usable_processors() {
  cpu_set_t allowed;
  // The main thread's mask: the caller may be a streaming thread that was pinned to one core.
  double count = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : static_cast<int>(std::thread::hardware_concurrency());
  static const auto quota = cgroup_quota();  // Reading it would be a tenth of a pipeline's start.
  count = std::min(count, quota.value_or(count));
  return std::max(1, static_cast<int>(count));
}

void use_process_scheduling() noexcept {
  cpu_set_t allowed;
  if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
  const sched_param ordinary{};
  if (sched_getscheduler(0) == SCHED_FIFO || sched_getscheduler(0) == SCHED_RR)
    sched_setscheduler(0, SCHED_OTHER, &ordinary);
}

}  // namespace cudachunk

#include "kernels/runtime/access_log.hpp"

#include <algorithm>

namespace cudachunk {

std::vector<Fence> AccessLog::conflicts(Access access) const {
  const std::scoped_lock lock{mutex_};
  // Every reader waited for the writer, so waiting for the readers covers it.
  if (access == Access::kWrite && !readers_.empty()) return readers_;
  return {writer_};
}

void AccessLog::add(Access access, Fence fence) {
  const std::scoped_lock lock{mutex_};
  if (access == Access::kWrite) {
    writer_ = std::move(fence);
    readers_.clear();
  } else {
    // Reads on borrowed streams never replace each other, and would pile up.
    const bool crowded = readers_.size() >= 16;
    std::erase_if(readers_, [&](const Fence& reader) {
      return reader.shares_stream_with(fence) || (crowded && reader.reached());
    });
    readers_.push_back(std::move(fence));
  }
}

void AccessLog::wait(Access access) const {
  for (const Fence& fence : conflicts(access)) fence.wait();
}

bool AccessLog::idle() const {
  return std::ranges::all_of(conflicts(Access::kWrite), &Fence::reached);
}

}  // namespace cudachunk

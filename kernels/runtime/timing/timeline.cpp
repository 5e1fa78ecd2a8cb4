#include "kernels/runtime/timing/timeline.hpp"

#include <map>
#include <mutex>
#include <set>

#include "kernels/runtime/log.hpp"

namespace cudachunk {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<const TimelineWatch::Callbacks*, std::set<const Track*>> watches;
};

Registry& registry() {
  static auto& instance = *new Registry;  // Pipelines may run on during exit.
  return instance;
}

// A watcher's trouble must not stop the data.
template <class Visit>
void for_each_watch(Visit visit) noexcept try {
  const std::scoped_lock lock{registry().mutex};
  for (auto& [callbacks, tracks] : registry().watches) visit(*callbacks, tracks);
} catch (...) {
  log_current_exception("record the timeline");
}

}  // namespace

Track::Track(TrackOwner owner) : owner_{std::move(owner)} {
  for_each_watch([&](const auto& callbacks, auto& tracks) {
    watched_ = true;
    callbacks.opened(*this);
    tracks.insert(this);
  });
}

Track::~Track() {
  for_each_watch([&](const auto& callbacks, auto& tracks) {
    if (tracks.erase(this) != 0) callbacks.closed(*this);
  });
}

void Track::report(const Span& span) const noexcept {
  if (!watched_) return;
  for_each_watch([&](const auto& callbacks, const auto& tracks) {
    if (tracks.contains(this)) callbacks.span(*this, span);
  });
}

TimelineWatch::TimelineWatch(Callbacks callbacks) : callbacks_{std::move(callbacks)} {
  const std::scoped_lock lock{registry().mutex};
  registry().watches[&callbacks_];
}

TimelineWatch::~TimelineWatch() {
  const std::scoped_lock lock{registry().mutex};
  registry().watches.erase(&callbacks_);
}

}  // namespace cudachunk

#include "plugins/tracer/overlap.hpp"

#include <algorithm>
#include <numeric>

namespace cudachunk::tracer {

void Overlap::add(Clock::time_point begin, Clock::time_point end) {
  constexpr std::size_t kWindow = 4096;
  ++edges_[std::max(begin, folded_until_)];
  --edges_[std::max({begin, end, folded_until_})];
  while (edges_.size() > kWindow) fold_oldest();
}

void Overlap::fold_oldest() {
  const auto [time, change] = *edges_.begin();
  edges_.erase(edges_.begin());
  totals_.resize(std::max<std::size_t>(totals_.size(), open_ + 1));
  totals_[open_] += time - folded_until_;
  folded_until_ = time;
  open_ += change;
}

Clock::duration Overlap::time_with(std::size_t streams) const {
  Overlap all = *this;
  while (!all.edges_.empty()) all.fold_oldest();
  if (streams >= all.totals_.size()) return {};
  return std::reduce(all.totals_.begin() + static_cast<std::ptrdiff_t>(streams), all.totals_.end());
}

}  // namespace cudachunk::tracer

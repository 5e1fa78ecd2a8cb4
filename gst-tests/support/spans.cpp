#include "gst-tests/support/spans.hpp"

#include <algorithm>

namespace cudachunk::test {

Clock::duration Spans::Totals::slowest_stage() const {
  Clock::duration slowest{};
  for (const auto& [stage, time] : busy) slowest = std::max(slowest, time);
  return slowest;
}

void Spans::add(const Track& track, const Span& span) {
  if (span.activity != Activity::kDevice) return;
  totals.begin = std::min(totals.begin, span.begin);
  totals.end = std::max(totals.end, span.end);
  totals.busy[track.owner().stage] += span.end - span.begin;
  totals.overlap.add(span.begin, span.end);
}

}  // namespace cudachunk::test

#include "gst-tests/support/spans.hpp"

#include <algorithm>

namespace cudachunk::test {

// By how much the number of working stages changes at each moment.
std::map<Clock::time_point, int> Spans::edges() const {
  std::map<Clock::time_point, int> edges;
  for (const auto& [name, spans] : spans_) {
    for (const Span& span : spans) {
      ++edges[span.begin];
      --edges[span.end];
    }
  }
  return edges;
}

Clock::duration Spans::elapsed() const {
  const auto all = edges();
  return all.empty() ? Clock::duration{} : all.rbegin()->first - all.begin()->first;
}

Clock::duration Spans::slowest_stage() const {
  Clock::duration slowest{};
  for (const auto& [name, spans] : spans_) {
    Clock::duration busy{};
    for (const Span& span : spans) busy += span.end - span.begin;
    slowest = std::max(slowest, busy);
  }
  return slowest;
}

Clock::duration Spans::time_with(int stages) const {
  Clock::duration total{};
  Clock::time_point last;
  for (int working = 0; const auto& [time, change] : edges()) {
    if (working >= stages) total += time - last;
    working += change;
    last = time;
  }
  return total;
}

}  // namespace cudachunk::test

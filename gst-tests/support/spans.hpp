#pragma once

#include <map>
#include <string>

#include "kernels/runtime/timing/timeline.hpp"
#include "plugins/tracer/overlap.hpp"

namespace cudachunk::test {

/// Adds up the device spans of the stages that start while it exists. Read it when they are idle.
struct Spans {
  struct Totals {
    /// The most time that any one stage worked.
    [[nodiscard]] Clock::duration slowest_stage() const;

    Clock::time_point begin = Clock::time_point::max();
    Clock::time_point end = Clock::time_point::min();
    std::map<std::string, Clock::duration> busy;
    /// A chunk is in one stage at a time, so stages that overlap work on different chunks.
    tracer::Overlap overlap;
  };

  void add(const Track& track, const Span& span);

  Totals totals;
  TimelineWatch watch{{.span = [this](const Track& track, const Span& span) { add(track, span); }}};
};

}  // namespace cudachunk::test

#pragma once

#include <deque>
#include <string>
#include <vector>

#include "kernels/runtime/timing/timeline.hpp"
#include "plugins/tracer/overlap.hpp"

namespace cudachunk::tracer {

/// One activity of one stage: a track in the trace, a line of the summary, a row of the picture.
struct Row {
  /// What the track is called: "cudaupload0", "source of cudaupload0".
  [[nodiscard]] std::string label() const;

  int id;
  std::string stage;
  Activity activity;
  Clock::duration busy{};
  std::uint64_t bytes = 0;
  Clock::time_point last_end;
  std::vector<Span> drawn;  ///< The few that the picture shows.
};

/// One pipeline, from when its first stage starts until its last one stops.
struct Run {
  /// The rows in the order that data passes them.
  [[nodiscard]] std::vector<const Row*> rows_in_order() const;

  int id;
  std::string name;
  std::deque<Row> rows;  ///< Stages in the order that they started.
  Overlap overlap;
  Clock::time_point begin = Clock::time_point::max();
  Clock::time_point end = Clock::time_point::min();
};

/// Each row's busy share and rate, the overlap, and what limits the pipeline.
[[nodiscard]] std::string summary_of(const Run& run);

}  // namespace cudachunk::tracer

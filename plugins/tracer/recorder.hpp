#pragma once

#include <map>
#include <optional>

#include "plugins/tracer/options.hpp"
#include "plugins/tracer/run.hpp"
#include "plugins/tracer/trace_file.hpp"

namespace cudachunk::tracer {

/// Watches the timeline. It streams the trace file, and when a pipeline stops it prints the
/// summary and draws the picture. Its memory does not grow with the length of a run.
class Recorder : Immovable {
 public:
  explicit Recorder(Options options);
  /// Also ends the runs that are still going.
  ~Recorder();

 private:
  struct OpenRun {
    Run run;
    std::map<const Track*, std::size_t> first_rows;  // Each track has a row for every activity.
  };

  void opened(const Track& track);
  void add(const Track& track, Span span);
  void closed(const Track& track);
  void keep_for_picture(Run& run, Row& row, const Span& span) const;
  void finish(const Run& run);

  Options options_;
  std::optional<TraceFile> file_;
  std::map<std::uintptr_t, OpenRun> runs_;
  int next_id_ = 1;
  bool has_drawn_ = false;
  std::optional<TimelineWatch> watch_;  // Its calls come one at a time, so nothing here is locked.
};

}  // namespace cudachunk::tracer

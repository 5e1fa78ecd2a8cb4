#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugins/core/timeline.hpp"

namespace cudachunk::test {

/// Collects the device spans of every stage, by name. Read them once the pipeline is idle.
class Spans {
 public:
  void clear() { spans_.clear(); }

  /// From the first start to the last end.
  [[nodiscard]] Clock::duration elapsed() const;
  /// The most time that any one stage worked.
  [[nodiscard]] Clock::duration slowest_stage() const;
  /// How long that many stages worked at the same time. A chunk is in one stage at a time, so
  /// they worked on different chunks.
  [[nodiscard]] Clock::duration time_with(int stages) const;

  [[nodiscard]] const std::vector<Span>& of(const std::string& stage) const {
    return spans_.at(stage);
  }

 private:
  [[nodiscard]] std::map<Clock::time_point, int> edges() const;

  std::map<std::string, std::vector<Span>> spans_;
  TimelineWatch watch_{
      [this](const Track& track, const Span& span) { spans_[track.name].push_back(span); }};
};

}  // namespace cudachunk::test

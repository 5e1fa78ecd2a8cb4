#include "plugins/tracer/recorder.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "plugins/tracer/picture.hpp"
#include "plugins/tracer/text.hpp"

namespace cudachunk::tracer {
namespace {

using namespace std::chrono_literals;

// A source of small buffers would give a slice for each. They still count in the summary.
constexpr auto kShortestHostSlice = 10us;
constexpr std::size_t kMostHostBars = 512;

}  // namespace

Recorder::Recorder(Options options) : options_{std::move(options)} {
  for (const std::string& problem : options_.problems) tell(problem);
  if (!options_.file.empty()) file_.emplace(options_.file);
  watch_.emplace(TimelineWatch::Callbacks{
      .span = [this](const Track& track, const Span& span) { add(track, span); },
      .opened = [this](const Track& track) { opened(track); },
      .closed = [this](const Track& track) { closed(track); }});
}

Recorder::~Recorder() {
  watch_.reset();
  for (const auto& [pipeline, open] : runs_) finish(open.run);
}

void Recorder::opened(const Track& track) {
  auto& [run, first_rows] = runs_[track.owner().pipeline_id];
  if (first_rows.empty()) {
    run.id = next_id_++;
    run.name = track.owner().pipeline;
    if (file_) file_->name_pipeline(run.id, run.name);
  }
  first_rows[&track] = run.rows.size();
  for (const Activity activity : {Activity::kSource, Activity::kStaging, Activity::kDevice,
                                  Activity::kWait, Activity::kSink}) {
    run.rows.push_back({.id = next_id_++, .stage = track.owner().stage, .activity = activity});
  }
}

void Recorder::add(const Track& track, Span span) {
  auto& [run, first_rows] = runs_.at(track.owner().pipeline_id);
  Row& row = run.rows.at(first_rows.at(&track) + static_cast<std::size_t>(span.activity));
  if (file_ && row.last_end == Clock::time_point{})
    file_->name_track({run.id, row.id}, row.label());

  // Viewers drop slices that overlap on a track, as rounding and shared staging can make them.
  span.begin = std::max(span.begin, row.last_end);
  row.last_end = span.end = std::max(span.end, span.begin);
  row.busy += span.end - span.begin;
  row.bytes += span.bytes;
  run.begin = std::min(run.begin, span.begin);
  run.end = std::max(run.end, span.end);

  const bool on_device = span.activity == Activity::kDevice;
  if (on_device) run.overlap.add(span.begin, span.end);
  if (!on_device && span.end - span.begin < kShortestHostSlice) return;
  if (file_) file_->add({run.id, row.id}, span);
  if (!options_.svg.empty() && !has_drawn_) keep_for_picture(run, row, span);
}

void Recorder::keep_for_picture(Run& run, Row& row, const Span& span) const {
  if (span.activity == Activity::kDevice) {
    if (span.chunk >= options_.svg_from && span.chunk < options_.svg_from + kChunksDrawn)
      row.drawn.push_back(span);
    return;
  }
  // Host spans have no number, and come before those of their chunks. Until the first of those,
  // only the latest are kept.
  if (row.drawn.size() >= kMostHostBars / 2 && std::ranges::all_of(run.rows, [](const Row& other) {
        return other.activity != Activity::kDevice || other.drawn.empty();
      })) {
    row.drawn.erase(row.drawn.begin());
  }
  if (row.drawn.size() < kMostHostBars) row.drawn.push_back(span);
}

void Recorder::closed(const Track& track) {
  const auto open = runs_.find(track.owner().pipeline_id);
  open->second.first_rows.erase(&track);
  if (open->second.first_rows.empty()) finish(runs_.extract(open).mapped().run);
}

void Recorder::finish(const Run& run) {
  if (file_) file_->checkpoint();
  tell(summary_of(run));
  if (options_.svg.empty() || has_drawn_) return;
  const std::string picture = picture_of(run);
  if (picture.empty()) {
    tell("no picture, because there was no chunk " + std::to_string(options_.svg_from));
    return;
  }
  has_drawn_ = true;
  if (std::ofstream svg{options_.svg}; !(svg << picture << std::flush)) {
    const char* reason = g_strerror(errno);
    tell("cannot write " + printable(options_.svg) + ": " + reason);
  }
}

}  // namespace cudachunk::tracer

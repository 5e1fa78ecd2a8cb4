#include "plugins/tracer/run.hpp"

#include <algorithm>

#include "plugins/gobject/owned.hpp"
#include "plugins/tracer/text.hpp"

namespace cudachunk::tracer {
namespace {

double nanoseconds(Clock::duration time) {
  return static_cast<double>(std::max<Clock::rep>(time.count(), 1));
}

}  // namespace

std::string Row::label() const {
  switch (activity) {
    case Activity::kSource:
      return "source of " + stage;
    case Activity::kStaging:
      return "staging for " + stage;
    case Activity::kWait:
      return "waits of " + stage;
    case Activity::kSink:
      return "sink of " + stage;
    case Activity::kDevice:
      break;
  }
  return stage;
}

std::vector<const Row*> Run::rows_in_order() const {
  std::vector<const Row*> ordered;
  for (const Row& row : rows) {
    if (row.last_end != Clock::time_point{}) ordered.push_back(&row);
  }
  std::ranges::sort(ordered, {}, [](const Row* row) { return std::pair{row->activity, row->id}; });
  return ordered;
}

std::string summary_of(const Run& run) {
  const std::string name = printable(run.name);
  if (run.overlap.time_with(1) == Clock::duration::zero()) return name + " moved no chunks";

  const double elapsed = nanoseconds(run.end - run.begin);
  const auto percent = [&](Clock::duration time) {
    return decimal(100 * nanoseconds(time) / elapsed, 0) + '%';
  };
  std::string text =
      name + " ran for " + decimal(elapsed / 1e6, 1) + " ms\n   busy  GB/s when busy";
  const Row* busiest = nullptr;
  Clock::duration on_device{};
  for (const Row* row : run.rows_in_order()) {
    if (row->activity == Activity::kWait) continue;
    const std::string rate = decimal(static_cast<double>(row->bytes) / nanoseconds(row->busy), 2);
    text += StringPtr{g_strdup_printf("\n  %5s  %14s  ", percent(row->busy).c_str(), rate.c_str())}
                .get() +
            printable(row->label());
    if (row->activity == Activity::kDevice) on_device += row->busy;
    if (busiest == nullptr || row->busy > busiest->busy) busiest = row;
  }
  text +=
      "\n  overlap: " + decimal(nanoseconds(on_device) / nanoseconds(run.overlap.time_with(1)), 2) +
      " streams at once while any works; two or more for " + percent(run.overlap.time_with(2)) +
      " of the time\n  limited by: " + printable(busiest->label());
  if (2 * nanoseconds(busiest->busy) < elapsed) {
    text += ", but weakly: start-up or the cost of each chunk matters more";
  }
  return text;
}

}  // namespace cudachunk::tracer

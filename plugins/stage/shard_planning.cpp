#include "plugins/stage/shard_planning.hpp"

#include <algorithm>

#include "plugins/stage/element_type.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

Stage* stage_at(GstPad* pad) { return as_stage(GST_PAD_PARENT(pad)); }
bool is_source(GstPad* pad) { return GST_PAD_PARENT(pad)->numsinkpads == 0; }

}  // namespace

Demand demand_after(GstPad* src_pad, const Outline& outline) {
  const Demand share{outline.shard.share(), true};
  std::optional<Interval> all;
  for (const ObjectPtr<GstPad>& end : ends_of(src_pad)) {
    Stage* stage = stage_at(end.get());
    const Demand demand = stage != nullptr ? stage->demand_of(end.get(), outline) : share;
    if (demand.is_exact) return demand;
    if (!all || all->empty()) {
      all = demand.items;
    } else if (!demand.items.empty()) {
      all = {std::min(all->first, demand.items.first), std::max(all->end, demand.items.end)};
    }
  }
  return all ? Demand{*all} : share;
}

void warn_of_seams() {
  warn_user(
      "The shards joined will not equal one run, because the source could not read what this "
      "element needs beyond its shard. Let only cudaupload, queues, tees and cudachunk's "
      "compute elements lie between them, and end every other branch with cudadownload.");
}

std::optional<Outline> outline_before(GstPad* sink_pad) {
  const auto ends = ends_of(sink_pad);
  if (ends.size() != 1) return std::nullopt;
  GstPad* end = ends.front().get();
  if (Stage* stage = stage_at(end)) return stage->outline();
  return is_source(end) ? ask_outline(end) : std::nullopt;
}

std::optional<Shard> shard_arriving(GstPad* sink_pad, GstEvent* event) {
  auto shard = Shard::from_event(event);
  const auto is_foreign = [](const ObjectPtr<GstPad>& end) {
    return stage_at(end.get()) == nullptr && !is_source(end.get());
  };
  if (shard && sink_pad != nullptr && std::ranges::any_of(ends_of(sink_pad), is_foreign))
    shard->whole.reset();
  return shard;
}

}  // namespace cudachunk

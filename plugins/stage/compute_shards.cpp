// A ComputeStage's part in planning shards, and the places in its events.

#include "plugins/format/caps.hpp"
#include "plugins/stage/compute_stage.hpp"
#include "plugins/stage/shard_planning.hpp"
#include "plugins/stream/segments.hpp"

namespace cudachunk {

using kernels::Cadence;

// Empty if the stage would refuse the input. It says why, and warns, when that really comes.
std::optional<ComputeStage::Forecast> ComputeStage::forecast(const Outline& input) try {
  if (!is_raw(input.caps.get())) return std::nullopt;
  const LogScope silence{nullptr};
  const Layout layout = layout_of(parse_format(input.caps.get()));
  const std::scoped_lock lock{planner_mutex_};
  if (!planner_) planner_ = make_operation();
  kernels::Plan plan = plan_ahead(*planner_, layout);
  Output output = Output::of(input.caps.get(), plan);
  const Places places{plan, layout, layout_of(output.format), input.shard};
  return Forecast{
      places, {std::move(output.caps), places.output()}, plan.keeps_buffers, plan.selects};
} catch (const UserError&) {
  return std::nullopt;
}

std::optional<Outline> ComputeStage::outline_after(const Outline& input) {
  auto ahead = forecast(input);
  if (!ahead || !ahead->output.shard.whole || ahead->selects) return std::nullopt;
  return std::move(ahead->output);
}

std::optional<Outline> ComputeStage::outline() {
  const auto input = outline_before(sink_pad());
  return input ? outline_after(*input) : std::nullopt;
}

// A stage that keeps its buffers leaves nothing out, and needs just what those after it need. One
// that selects cannot tell how many outputs there are, so the shards share its candidates.
Demand ComputeStage::demand_of(GstPad* /*pad*/, const Outline& input) {
  const auto ahead = forecast(input);
  if (!ahead || !ahead->output.shard.whole) return {input.shard.share()};
  const Demand wanted =
      ahead->selects ? Demand{ahead->output.shard.share()} : demand_after(src_pad(), ahead->output);
  return ahead->keeps_buffers ? wanted : Demand{ahead->places.inputs_for(wanted.items)};
}

void ComputeStage::find_places() {
  places_ = {plan_, *input().layout(), layout_of(output_.format), shard_};
  clock_.set_origin(places_.origin());
  if (plan_.keeps_buffers || !shard_.is_part()) return;
  const Outline output{CapsPtr{gst_caps_ref(output_.caps.get())}, places_.output()};
  const bool asks = output.shard.whole && !plan_.selects;
  places_.narrow(asks ? demand_after(src_pad(), output).items : output.shard.share());
}

void ComputeStage::check_shard() const {
  if (!plan_.objection_to_shards.empty()) {
    throw SettingsError{"This element cannot run in a shard: " + plan_.objection_to_shards +
                        ". Leave shard unset."};
  }
  const Cadence& cadence = plan_.cadence;
  const bool needs_others =
      cadence.history != 0 ||
      (cadence.step == 0 ? !cadence.is_one_to_one() : cadence.in != cadence.step);
  if (places_.output().whole || !needs_others || cadence.in == Cadence::kWholeRun) return;
  warn_of_seams();
}

// Places in the input become places in the output.
EventPtr ComputeStage::convert_places(EventPtr event) {
  const bool starts_stream = GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START;
  const auto shard = shard_arriving(sink_pad(), event.get());
  if (shard || starts_stream) shard_ = shard.value_or(Shard{});
  if (!planned_) return event;
  if (shard || starts_stream) find_places();
  if (shard) {
    if (shard->count > 1) check_shard();
    const Shard& output = places_.output();
    return (plan_.selects ? Shard{output.index, output.count} : output).to_event();
  }
  if (output_.same_format) return event;
  return convert_byte_segment(std::move(event), [&](std::uint64_t bytes) {
    return plan_.selects
               ? 0
               : places_.given_before(bytes / item_layout().bytes) * output_.layout->bytes;
  });
}

}  // namespace cudachunk

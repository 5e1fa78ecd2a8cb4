#include "plugins/stage/compute_stage.hpp"

#include <algorithm>
#include <utility>

#include "plugins/format/compute_caps.hpp"
#include "plugins/format/output_caps.hpp"
#include "plugins/settings/kernel_cache.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/segments.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

using kernels::Cadence;
using kernels::Plan;

bool holds_items(const Plan& plan) {
  return !plan.accumulates && (plan.cadence.history != 0 || plan.cadence.span() > 1);
}

// Mistakes in an operation, which would otherwise show as wrong bytes.
void check(const Plan& plan) {
  const Cadence& cadence = plan.cadence;
  if (cadence.in == 0 || cadence.out == 0 ||
      cadence.lookahead <= -static_cast<std::int64_t>(cadence.in))
    throw std::logic_error{"The plan's groups need no input, or give no output"};
  if ((plan.keeps_buffers || plan.batch != 0) && (!cadence.is_one_to_one() || holds_items(plan)))
    throw std::logic_error{"The plan keeps or gathers buffers, but is not one to one"};
}

std::string describe(const Plan& plan, bool may_overwrite_input) {
  if (may_overwrite_input) return "Working in place, on chunks that nobody else holds";
  if (plan.keeps_buffers) {
    return plan.in_place ? "Writing to new blocks, because the samples change their places"
                         : "Writing to new blocks, because the operation cannot work in place";
  }
  if (plan.batch != 0) return "Gathering batches of " + std::to_string(plan.batch);
  const Cadence& cadence = plan.cadence;
  if (cadence.in == Cadence::kWholeRun) return "Making one output of each run";
  return "Making " + std::to_string(cadence.out) + " of every " + std::to_string(cadence.in) +
         " items. Each group needs " + std::to_string(cadence.span()) + " from its first on, and " +
         std::to_string(cadence.history) + " before";
}

}  // namespace

void ComputeStage::stop() noexcept {
  run_ = {};
  held_ = {};
  clock_ = {};
  output_ = {};
  plan_ = {};
  planned_ = false;
  operation_.reset();
  DeviceStage::stop();
}

// Negotiation

// The same caps come again after a funnel or a concat, and when downstream wants another memory.
CapsPtr ComputeStage::set_caps(GstCaps* caps) {
  if (!planned_ || !input().has_caps(caps)) plan_for(caps);
  CapsPtr chosen = choose_output(across_same_format(GST_PAD_SINK, output_.caps.get()));
  set_writes_frames(is_in(chosen.get(), kCudaFeature));
  output_.announced_batch = plan_.batch;
  return chosen;
}

void ComputeStage::plan_for(GstCaps* caps) {
  // A batch stays open for frames that still fit it. Any other run ends under its own plan.
  if (plan_.batch == 0) end_run();
  planned_ = false;
  input().set_caps(caps);
  const Layout& in = *input().layout();
  Plan plan = make_plan(in);
  check(plan);
  Output output{.caps = output_caps(caps, input().format(), plan)};
  output.same_format = plan.keeps_buffers && gst_caps_is_equal(output.caps.get(), caps);
  if (!output_.caps || !gst_caps_is_equal(output.caps.get(), output_.caps.get())) end_run();
  if (!output.same_format) check_taken(output.caps.get(), plan.keeps_buffers);

  output.format = parse_format(output.caps.get());
  output.layout =
      std::make_shared<Layout>(plan.batch != 0 ? plan.output : layout_of(output.format));
  const bool same_places =
      output.layout->bytes == in.bytes && in.media != Media::kVideo && !in.planar;
  output.may_overwrite_input =
      plan.keeps_buffers && plan.in_place && (output.same_format || same_places);
  log_info(describe(plan, output.may_overwrite_input));
  plan_ = std::move(plan);
  output_ = std::move(output);
  planned_ = true;
  prepared_on_ = nullptr;
  clock_.set_format(input().format());
  // A wait with no end, or none that fits a GstClockTime, is no latency that a sink could allow
  // for.
  const GstClockTime wait = clock_.duration_of(std::max(plan_.cadence.span(), plan_.batch) - 1);
  set_latency(plan_.cadence.in != Cadence::kWholeRun && wait <= G_MAXINT64 ? wait : 0);
}

void ComputeStage::check_taken(GstCaps* caps, bool suggest_type) const {
  if (first_taken(src_pad(), across_same_format(GST_PAD_SINK, caps).get()) || interrupt().raised())
    return;
  std::string text = "The result is " + to_string(caps) + ", which downstream does not take.";
  if (suggest_type) {
    text += " Set type to one that it does.";
  } else if (mentions(caps, kTensorMedia)) {
    text += std::string{" "} + kTensorRemedy;
  }
  throw FormatError{text};
}

// The caps alone do not tell which device to prepare for.
void ComputeStage::prepare(Lane& lane) {
  const Device& device = *lane.device();
  if (&device == prepared_on_) return;
  if (prepared_on_ != nullptr) {
    if (run_.taken != 0 && (holds_items(plan_) || plan_.accumulates)) {
      start_run();  // What it holds lies on the other device, where it cannot be finished.
      throw FormatError{"The input moved to another GPU in the middle of a segment."};
    }
    drain();
  }
  if (const std::size_t bytes = plan_.batch * output_.layout->bytes;
      bytes > device.memory_bytes() / (kDefaultDepth + 1)) {
    throw SettingsError{"batch=" + std::to_string(plan_.batch) + " makes buffers of " +
                        std::to_string(bytes) + " bytes, and five of them do not fit the " +
                        std::to_string(device.memory_bytes()) + " bytes of " + device.name() + "."};
  }
  operation_->prepare(
      {lane.device(), lane.stream(), *input().layout(), *output_.layout, compile_cached});
  if (holds_items(plan_)) {
    lane.stream().finish();  // Work of the earlier plan may still read what is held.
    held_ = {lane.device(), lane.stream()};
  }
  prepared_on_ = &device;
}

// Runs

void ComputeStage::start_run() {
  run_ = {};
  held_.clear();
  clock_.forget_run();
}

void ComputeStage::end_run() try {
  drain();
  const Cadence& cadence = plan_.cadence;
  if (plan_.whole_group.empty()) {
    const std::uint64_t all = cadence.outputs_before(run_.taken);
    if (all > run_.given) finish_groups(all - run_.given);
  } else if (const std::uint64_t dropped = cadence.left_over(run_.taken); dropped != 0) {
    GST_ELEMENT_WARNING(element(), STREAM, FORMAT,
                        ("Dropped the last %" G_GUINT64_FORMAT " sample%s, too few for another %s.",
                         dropped, dropped == 1 ? "" : "s", plan_.whole_group.c_str()),
                        (nullptr));
  }
  while (EventPtr gap = run_.gaps.take(G_MAXUINT64)) push_event(std::move(gap));
  start_run();
} catch (...) {
  start_run();  // Reporting the error ends the run again.
  throw;
}

// A short batch is as right as a full one, so it can leave. A short group would change the result.
GstFlowReturn ComputeStage::drain() {
  const bool flushing = run_.unsent.count != 0 && push_unsent(run_.taken) == GST_FLOW_FLUSHING;
  return flushing ? GST_FLOW_FLUSHING : GST_FLOW_OK;
}

void ComputeStage::discard() {
  start_run();
  clock_.note_flush();
}

// Events

// Those that have no time of their own, such as a parser's frequent tags, overtake held items.
bool ComputeStage::stream_event(EventPtr event) {
  if (ends_run(event.get())) end_run();
  clock_.note(event.get());
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_GAP) {
    drain();
    const Cadence& cadence = plan_.cadence;
    const std::uint64_t begun = (run_.taken + cadence.in - 1) / cadence.in * cadence.out;
    if (begun > run_.given) {
      run_.gaps.add(std::move(event), begun);
      return true;
    }
  }
  return DeviceStage::stream_event(convert_places(std::move(event)));
}

// Places in the input become places in the output.
EventPtr ComputeStage::convert_places(EventPtr event) const {
  if (!planned_ || output_.same_format) return event;
  const Cadence& cadence = plan_.cadence;
  if (auto shard = Shard::from_event(event.get())) {
    shard->first = gst_util_uint64_scale_ceil(cadence.outputs_before(shard->first), 1,
                                              std::max<std::size_t>(plan_.batch, 1));
    return shard->to_event();
  }
  return convert_byte_segment(std::move(event), [&](std::uint64_t bytes) {
    return cadence.outputs_before(bytes / input().layout()->bytes) * output_.layout->bytes;
  });
}

}  // namespace cudachunk

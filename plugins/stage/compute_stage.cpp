#include "plugins/stage/compute_stage.hpp"

#include <algorithm>
#include <utility>

#include "kernels/operations/common/rearrange.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/format/output_caps.hpp"
#include "plugins/settings/kernel_cache.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/negotiation.hpp"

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
  if (plan.keeps_buffers && (!cadence.is_one_to_one() || holds_items(plan)))
    throw std::logic_error{"The plan keeps buffers, but is not one to one"};
  if (plan.batch != 0 && !cadence.keeps_count() &&
      (cadence.in != plan.batch || cadence.out != plan.batch))
    throw std::logic_error{"The plan gathers batches, but changes the number of items"};
}

// Held items are copied when they outgrow their place, and the end of a run makes as many outputs.
void check_reach(const Plan& plan, const Device& device) {
  if (!holds_items(plan) || plan.cadence.step != 0) return;
  const std::uint64_t items = plan.cadence.history + plan.cadence.span() - 1;
  const std::size_t bytes = plan.packed_inputs.front().bytes;
  if (items <= device.memory_bytes() / bytes / 4) return;
  throw SettingsError{"The reach along time is " + std::to_string(items) + " items of " +
                      std::to_string(bytes) + " bytes, and four times that does not fit the " +
                      std::to_string(device.memory_bytes()) + " bytes of " + device.name() + "."};
}

std::string describe(const Plan& plan, bool may_overwrite_input) {
  if (may_overwrite_input) return "Working in place, on chunks that nobody else holds";
  if (plan.keeps_buffers) {
    return plan.in_place ? "Writing to new blocks, because the samples change their places"
                         : "Writing to new blocks, because the operation cannot work in place";
  }
  if (plan.same_bytes) return "Passing the input's memory on, because no byte changes";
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
  feeds_.clear();
  output_packer_ = {};
  shard_ = {};
  places_ = {};
  clock_ = {};
  output_ = {};
  plan_ = {};
  planned_ = false;
  operation_.reset();
  DeviceStage::stop();
  const std::scoped_lock lock{planner_mutex_};
  planner_.reset();
}

// Negotiation

// The same caps come again after a funnel or a concat, and when downstream wants another memory.
CapsPtr ComputeStage::set_caps(GstCaps* caps) {
  if (planned_ && plan_.unbatches(*input().layout()) &&
      have_same_frames(input().format(), parse_format(caps))) {
    input().set_caps(caps);  // A short batch is no end of the run.
    // Nor is it made to wait for more, unless its outputs must.
    if (plan_.batch != 0 && plan_.cadence.is_one_to_one()) {
      drain();
      output_ = Output::of(caps, plan_);
    }
  } else if (!planned_ || !input().has_caps(caps)) {
    plan_for(caps);
  }
  CapsPtr chosen = choose_output(across_same_format(GST_PAD_SINK, output_.caps.get()));
  set_writes_frames(is_in(chosen.get(), kCudaFeature));
  output_.announced_batch = plan_.batch;
  return chosen;
}

ComputeStage::Output ComputeStage::Output::of(GstCaps* input, Plan& plan) {
  const Format format = parse_format(input);
  if (const Layout in = layout_of(format);
      plan.unbatches(in) && plan.cadence.keeps_count() && !plan.selects)
    plan.batch = in.shape.front();
  check(plan);
  Output output{.caps = output_caps(input, format, plan)};
  output.same_format = plan.keeps_buffers && gst_caps_is_equal(output.caps.get(), input);
  output.format = parse_format(output.caps.get());
  output.layout = std::make_shared<Layout>(
      layout_of(plan.batch != 0 ? unbatched(output.format) : output.format));
  return output;
}

const Layout& ComputeStage::item_layout() const {
  return plan_.unbatches(*input().layout()) ? plan_.packed_inputs.front() : *input().layout();
}

void ComputeStage::plan_for(GstCaps* caps) {
  // A batch stays open for frames that still fit it. Any other run ends under its own plan.
  if (plan_.batch == 0 || !plan_.packed_inputs.empty()) end_run();
  planned_ = false;
  input().set_caps(caps);
  const Layout& in = *input().layout();
  Plan plan = make_plan(*operation_, in);
  Output output = Output::of(caps, plan);
  if (!output_.caps || !gst_caps_is_equal(output.caps.get(), output_.caps.get())) end_run();
  if (!output.same_format) check_taken(output.caps.get(), plan.keeps_buffers);

  const bool same_places =
      output.layout->bytes == in.bytes && in.media != Media::kVideo && !in.planar;
  output.may_overwrite_input =
      plan.keeps_buffers && plan.in_place && (output.same_format || same_places);
  log_info(describe(plan, output.may_overwrite_input));
  plan_ = std::move(plan);
  output_ = std::move(output);
  planned_ = true;
  prepared_on_ = nullptr;
  clock_.set_format(plan_.unbatches(in) ? unbatched(input().format()) : input().format());
  find_places();
  // A wait with no end, or none that fits a GstClockTime, is no latency that a sink could allow
  // for.
  const GstClockTime wait = clock_.duration_of(plan_.cadence.span() - 1 +
                                               kernels::excess(plan_.batch, plan_.cadence.out));
  set_latency(plan_.cadence.in != Cadence::kWholeRun && wait <= G_MAXINT64 ? wait : 0);
}

void ComputeStage::check_taken(GstCaps* caps, bool suggest_type) const {
  if (first_taken(src_pad(), across_same_format(GST_PAD_SINK, caps).get()) || interrupt().raised())
    return;
  std::string text = "The result is " + to_string(caps) + ", which downstream does not take.";
  if (suggest_type) text += " Set type to one that it does.";
  if (mentions(caps, kTensorMedia)) text.append(" ").append(kTensorRemedy);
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
  if (plan_.packed_inputs.empty()) {
    operation_->prepare(
        {lane.device(), lane.stream(), *input().layout(), *output_.layout, compile_cached});
  } else {
    check_reach(plan_, device);
    operation_->prepare({lane.device(), lane.stream(), plan_.packed_inputs.front(),
                         output_.layout->packed(), compile_cached});
  }
  if (!feeds_.empty()) lane.stream().finish();  // Work of the earlier plan may still use them.
  feeds_.clear();
  if (holds_items(plan_) || !plan_.packed_inputs.empty()) {
    kernels::load_rearrange(lane.stream());
    for (const Layout& array : plan_.packed_inputs)
      feeds_.push_back({{lane.device(), array}, kernels::HeldItems{lane.device()}});
    if (feeds_.empty()) feeds_.push_back({.held = kernels::HeldItems{lane.device()}});
    output_packer_ = {lane.device(), output_.layout->packed()};
  }
  prepared_on_ = &device;
}

// Runs

void ComputeStage::start_run() {
  run_ = {};
  for (Feed& feed : feeds_) feed.held.clear();
  clock_.forget_run();
}

void ComputeStage::end_run() try {
  if (plan_.whole_group.empty()) {
    finish_groups(run_.wanted.clamp(plan_.cadence.outputs_of_run(run_.taken)));
  } else if (places_.takes_last_item()) {
    warn_of_tail();
  }
  drain();
  while (EventPtr gap = run_.gaps.take(G_MAXUINT64)) push_event(std::move(gap));
  start_run();
} catch (...) {
  start_run();  // Reporting the error ends the run again.
  throw;
}

void ComputeStage::warn_of_tail() const {
  const Cadence& cadence = plan_.cadence;
  std::uint64_t dropped = cadence.left_over(run_.taken);
  if (cadence.step != 0) {
    // So many items make `out` outputs, and so each item is `out` such parts of one.
    const std::uint64_t parts = cadence.in / cadence.step;
    dropped = kernels::parts_of(run_.taken, cadence.step) % parts * (cadence.out % parts) % parts *
              (output_.layout->samples() / parts);
  }
  if (dropped == 0) return;
  GST_ELEMENT_WARNING(element(), STREAM, FORMAT,
                      ("Dropped the last %" G_GUINT64_FORMAT " sample%s, too few for another %s.",
                       dropped, dropped == 1 ? "" : "s", plan_.whole_group.c_str()),
                      (nullptr));
}

// A short batch is as right as a full one, so it can leave. A short group would change the result.
GstFlowReturn ComputeStage::drain() {
  const bool flushing = run_.unsent.count != 0 && push_unsent() == GST_FLOW_FLUSHING;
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
    const std::uint64_t begun = std::max(kernels::parts_of(run_.taken, cadence.in) * cadence.out,
                                         cadence.tail > 0 ? cadence.outputs_of_run(run_.taken) : 0);
    if (begun > run_.given) {
      run_.gaps.add(std::move(event), begun);
      return true;
    }
  }
  return DeviceStage::stream_event(convert_places(std::move(event)));
}

}  // namespace cudachunk

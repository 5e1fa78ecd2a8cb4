#include "plugins/python/function.hpp"

#include <utility>

#include "plugins/format/compute_caps.hpp"
#include "plugins/stage/shard_planning.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/negotiation.hpp"
#include "plugins/stream/segments.hpp"

namespace cudachunk::python {

Properties<FunctionSettings> FunctionSettings::properties() {
  using Self = FunctionSettings;
  using Count = std::uint64_t Self::*;
  constexpr auto kAtStart = Mutability::kAtStart;
  constexpr Range kItems{0, G_MAXINT};
  return {{"items", Count{&Self::items}, kAtStart, "Items in a call (0 = a chunk's)", kItems},
          {"before", Count{&Self::before}, kAtStart, "Neighbours before them", kItems},
          {"after", Count{&Self::after}, kAtStart, "Neighbours after them", kItems}};
}

void Function::start() {
  grouping_ = checked_settings();
  pause_.emplace(CopyThreads::shared(), 2);  // For the streaming thread, and Python's.
}

void Function::stop() noexcept {
  pause_.reset();
  run_ = {};
  clock_ = {};
  caps_.reset();
  is_loaded_ = shard_is_due_ = false;
  output_ = {};
  waiting_.clear();
  shard_.reset();
  DeviceStage::stop();
}

// Negotiation

CapsPtr Function::sink_caps() { return ArrayCaps::sink_caps(); }

CapsPtr Function::transform_caps(GstPadDirection direction, GstCaps* caps) const {
  return ArrayCaps::transform_caps(direction, caps);
}

// A function cannot see the format, and a converter that is free to choose would give it YUV.
CapsPtr Function::preferred_caps() const {
  return device_caps(
      [](const GstVideoFormatInfo& video) { return video.format == GST_VIDEO_FORMAT_RGB; });
}

CapsPtr Function::set_caps(GstCaps* caps) {
  const Format format = parse_format(caps);
  // A short batch is no end of the run.
  if (caps_ && (input().has_caps(caps) || have_same_frames(input().format(), format))) {
    input().set_caps(caps);
    return nullptr;
  }
  end_run();
  output_ = {};
  given_caps_ = {};
  item_ = given_item(layout_of(format));
  input().set_caps(caps);
  caps_.reset(gst_caps_ref(caps));
  clock_.set_format(unbatched(format));
  find_places();
  set_latency(clock_.duration_of(kernels::excess(grouping_.items, 1) + grouping_.after));
  return nullptr;
}

void Function::announce(const ResultKind& kind) {
  if (output_.is_announced && output_.kind == kind) return;
  const CapsPtr caps = result_caps(caps_.get(), item_, kind);
  const CapsPtr taken = first_taken(src_pad(), across_same_format(GST_PAD_SINK, caps.get()).get());
  if (!taken && !interrupt().raised()) {
    throw FormatError{"The function's result is " + to_string(caps.get()) +
                      ", which downstream does not take. " +
                      (mentions(caps.get(), kTensorMedia) ? kTensorRemedy : "")};
  }
  GstCaps* chosen = taken ? taken.get() : caps.get();
  const Format format = parse_format(caps.get());
  output_ = {true, kind, format, layout_of(unbatched(format))};
  set_writes_frames(is_in(chosen, kCudaFeature));
  if (frame_writer()) frame_writer()->reconsider();
  push_event(EventPtr{gst_event_new_caps(chosen)});
  send_shard();
  for (EventPtr& event : std::exchange(waiting_, {})) send_converted(std::move(event));
}

// Shards
//
// They are planned before any call, as if the function changed neither the count nor the caps.
// Without shards nothing is assumed: the function gets the whole stream, and its length is lost.

Interval Function::demand_behind(GstCaps* caps, const Places& places) const {
  return demand_after(src_pad(), {CapsPtr{gst_caps_ref(caps)}, places.output()}).items;
}

Demand Function::demand_of(GstPad* /*pad*/, const Outline& input) {
  if (input.shard.count == 1 || !is_raw(input.caps.get())) return {input.shard.share()};
  const Layout layout = layout_of(parse_format(input.caps.get()));
  const Places places{assumed_plan(layout, settings()), layout, layout, input.shard};
  return {places.inputs_for(demand_behind(input.caps.get(), places))};
}

void Function::find_places() {
  const Layout& layout = *input().layout();
  places_ = {assumed_plan(layout, grouping_), layout, layout, shard_.value_or(Shard{})};
  clock_.set_origin(places_.origin());
  gives_own_share_ = true;
  if (!shard_ || shard_->count == 1) return;
  if (places_.output().whole) {
    const Interval wanted = demand_behind(caps_.get(), places_);
    gives_own_share_ = wanted == places_.output().share();
    places_.narrow(wanted);
  }
  if (!places_.output().whole && (grouping_.items > 1 || grouping_.has_neighbours()))
    warn_of_seams();
}

void Function::send_shard() {
  if (!std::exchange(shard_is_due_, false)) return;
  Shard shard = places_.output();
  const std::optional<Ratio>& ratio = output_.kind.ratio;
  if (shard.whole && shard.count > 1 && ratio == Ratio{}) {
    shard.whole->item_bytes = output_.layout.bytes;
  } else {
    shard.whole.reset();
    shard.first = ratio ? kernels::Cadence::scaled(shard.first, ratio->out, ratio->in) : 0;
  }
  push_event(shard.to_event());
}

// Later stages would leave out items beyond the count that they have been told, and those that have
// asked for another shard's items would take the wrong ones for them.
void Function::check_count(std::uint64_t count, const Group& group) const {
  if (!shard_ || shard_->count == 1 || !places_.output().whole || count == group.own.size()) return;
  const bool has_promised = output_.is_announced && output_.kind.ratio == Ratio{};
  if (gives_own_share_ && (count < group.own.size() || !has_promised)) return;
  throw UserError{"The function returned " + std::to_string(count) + " items for " +
                  std::to_string(group.own.size()) +
                  ", but this shard was planned for as many as it gets. Leave shard unset, or run "
                  "what follows the function as a line of its own."};
}

// Runs and events

void Function::start_run() {
  run_ = {};
  clock_.forget_run();
}

void Function::end_run() {
  if (const auto current = lane()) make_calls(*current, true, nullptr);
  while (EventPtr gap = run_.gaps.take(G_MAXUINT64)) send_converted(std::move(gap));
  start_run();
}

bool Function::leave_device() {
  if (run_.windows.end() != 0) {
    start_run();
    throw FormatError{"The input moved to another GPU in the middle of a segment."};
  }
  is_loaded_ = false;
  return true;
}

void Function::discard() {
  start_run();
  clock_.note_flush();
  std::erase_if(waiting_, [](const EventPtr& event) { return !outlasts_flush(event.get()); });
}

bool Function::stream_event(EventPtr event) {
  if (ends_run(event.get())) end_run();
  clock_.note(event.get());
  if (const auto shard = shard_arriving(sink_pad(), event.get())) {
    shard_ = shard;
    shard_is_due_ = true;
    if (caps_) find_places();
    if (output_.is_announced) send_shard();
    return true;
  }
  switch (GST_EVENT_TYPE(event.get())) {
    case GST_EVENT_STREAM_START:
      shard_.reset();
      shard_is_due_ = false;
      given_ = 0;
      if (caps_) find_places();
      return push_event(std::move(event));
    case GST_EVENT_CAPS:
      return DeviceStage::stream_event(std::move(event));
    case GST_EVENT_EOS:
      // There has been no result. A sink still needs caps for its empty file.
      if (!output_.is_announced && caps_)
        announce({item_.type.value_or(SampleType::kUint8), item_.shape, Ratio{}});
      return push_event(std::move(event));
    case GST_EVENT_GAP:
      if (run_.done >= run_.windows.end()) break;
      run_.gaps.add(std::move(event), run_.windows.end());
      return true;
    default:
      break;
  }
  send_converted(std::move(event));
  return true;
}

void Function::send_converted(EventPtr event) {
  if (!output_.is_announced) {
    waiting_.push_back(std::move(event));
    return;
  }
  const Ratio ratio = output_.kind.ratio.value_or(Ratio{1, 0});
  push_event(convert_byte_segment(std::move(event), [&](std::uint64_t bytes) {
    const std::uint64_t items = places_.given_before(bytes / item_.bytes);
    return kernels::Cadence::scaled(items, ratio.out, ratio.in) * output_.layout.bytes;
  }));
}

}  // namespace cudachunk::python

#include "plugins/stage/places.hpp"

namespace cudachunk {
namespace {

using kernels::Cadence;
using kernels::excess;
using kernels::kEndless;
using kernels::parts_of;

Interval in_items(Interval frames, std::uint64_t each) {
  return {parts_of(frames.first, each), parts_of(frames.end, each)};
}

}  // namespace

Places::Places(const kernels::Plan& plan, const Layout& input, const Layout& output,
               const Shard& shard)
    : cadence_{plan.cadence},
      input_{shard},
      output_{.index = shard.index, .count = shard.count},
      batch_{std::max<std::size_t>(plan.batch, 1)},
      origin_{shard.first},
      lacks_length_{plan.slice.needs_length() && !shard.whole},
      has_stop_{plan.slice.stop != kernels::Slice{}.stop},
      gives_all_{plan.accumulates && plan.cadence.history == 0} {
  const bool unbatches = plan.unbatches(input);
  if (unbatches) origin_ = shard.whole ? shard.items.first : shard.first * input.shape.front();
  if (shard.whole && shard.whole->batched && !unbatches) frames_in_ = shard.whole->grain;
  if (output.batched && plan.batch == 0) frames_out_ = frames_in_;
  const Interval sliced =
      plan.slice.of(shard.whole ? parts_of(shard.whole->items, frames_in_) : kEndless);
  taken_ = slice_ = {sliced.first, has_stop_ ? sliced.end : kEndless};
  given_.first = outputs_before(origin_);
  output_.first = parts_of(given_.first, batch_);
  if (!shard.whole || cadence_.in == Cadence::kWholeRun) return;

  Whole whole{.items = plan.whole_group.empty() ? cadence_.outputs_of_run(sliced.size())
                                                : cadence_.completed_by(sliced.size()),
              .item_bytes = output.batched ? output.array_item().bytes : output.bytes,
              .grain = cadence_.step != 0 ? 1 : cadence_.out,
              .batched = output.batched};
  if (plan.batch != 0) {
    whole.grain = plan.batch;
  } else if (plan.keeps_buffers || output.batched) {
    whole.items = shard.whole->items;
    whole.grain = shard.whole->grain;
  }
  output_.whole = whole;
  output_.set_items(plan.keeps_buffers ? shard.items : Interval{0, whole.items});
}

std::uint64_t Places::outputs_before(std::uint64_t item) const {
  return cadence_.outputs_before(slice_.clamp(item) - slice_.first);
}

Interval Places::inputs_for(Interval wanted) const {
  if (!input_.whole || !output_.whole) return input_.share();
  const Interval outputs = output_.whole->in_grains(wanted);
  Interval items = cadence_.inputs_of(in_items(outputs, frames_out_));
  items = Interval{slice_.first + items.first, slice_.first + items.end}.within(slice_);
  // The last shard also takes what makes no output, so that it can tell the user of it.
  if (input_.is_last() && outputs.end == output_.whole->items) items.end = slice_.end;
  const auto in_frames = [&](std::uint64_t item) {
    return std::min(Cadence::scaled(item, frames_in_, 1), input_.whole->items);
  };
  return {in_frames(items.first), in_frames(items.end)};
}

void Places::narrow(Interval wanted) {
  const Interval needed = inputs_for(wanted);
  if (!input_.whole || !input_.items.covers(needed)) {
    output_.whole.reset();
    output_.first = parts_of(given_.first, batch_);
    return;
  }
  taken_ = in_items(needed, frames_in_);
  if (needed.end == input_.whole->items) taken_.end = slice_.end;
  if (output_.whole) {
    output_.set_items(output_.whole->in_grains(wanted));
    given_ = in_items(output_.items, frames_out_);
  } else {
    output_.first = given_.first = outputs_before(taken_.first);
  }
}

Interval Places::taken_of(Interval chunk, bool starts_run) const {
  Interval items = taken_;
  if (starts_run && cadence_.step != 0) {
    const std::uint64_t steps = parts_of(excess(chunk.first, items.first), cadence_.step);
    items.first = items.clamp(items.first + steps * cadence_.step);
  }
  return items.within(chunk);
}

Interval Places::given_from(std::uint64_t item) const {
  if (gives_all_ || given_.end == kEndless) return {};
  const std::uint64_t first = outputs_before(item);
  const std::uint64_t grain = cadence_.step != 0 ? 1 : cadence_.out;
  return {excess(given_.first, first) / grain * grain, excess(given_.end, first)};
}

std::uint64_t Places::given_before(std::uint64_t n) const {
  return given_.clamp(outputs_before(origin_ + n)) - given_.first;
}

}  // namespace cudachunk

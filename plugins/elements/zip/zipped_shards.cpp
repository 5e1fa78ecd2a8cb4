#include "plugins/elements/zip/zipped_shards.hpp"

#include "plugins/stage/shard_planning.hpp"

namespace cudachunk {
namespace {

using kernels::Cadence;

// How many of the lead's samples go with an item of `side`.
std::size_t span_of(const Side& side, const Side& lead) {
  return side.pairs_by_item(lead) ? lead.item_samples : side.item_samples;
}

}  // namespace

std::optional<ZippedShards> ZippedShards::before(std::span<const ObjectPtr<GstPad>> pads) {
  ZippedShards all;
  for (const ObjectPtr<GstPad>& pad : pads) {
    auto outline = pad ? outline_before(pad.get()) : std::nullopt;
    if (!outline || !outline->caps || !outline->shard.whole) return std::nullopt;
    const Shard shard = outline->shard;
    const std::uint64_t length = outline->shard.whole->items;
    const Side& side = all.sides_.emplace_back(parse_format(outline->caps.get()), length);
    if (!all.lead_.caps) all.lead_ = std::move(*outline);
    Shard& common = all.lead_.shard;
    if (!common.whole || shard.index != common.index || shard.count != common.count)
      return std::nullopt;
    const Side& lead = all.sides_.front();
    common.whole->items = std::min(common.whole->items,
                                   Cadence::scaled(length, span_of(side, lead), lead.item_samples));
  }
  return all.sides_.empty() ? std::nullopt : std::optional{std::move(all)};
}

// The last shard takes what the others lack too, so that it ends as one run would.
Interval ZippedShards::items_of(std::size_t n, Interval items) const {
  const Side& side = sides_.at(n);
  const Side& lead = sides_.front();
  const std::size_t span = span_of(side, lead);
  const bool has_end =
      lead_.shard.is_last() && lead_.shard.whole && items.end == lead_.shard.whole->items;
  return {items.first * lead.item_samples / span,
          has_end ? side.length.value_or(0) : items.end * lead.item_samples / span};
}

void check_start_together(const Start& lead, const Start& other) {
  if (other.first * span_of(other.side, lead.side) == lead.first * lead.side.item_samples) return;
  const auto sample_of = [](const Start& start) {
    return std::to_string(start.first * start.side.item_samples);
  };
  throw FormatError{"The shard of input " + other.name + " starts at sample " + sample_of(other) +
                    ", but that of " + lead.name + " at " + sample_of(lead) +
                    ". Give them the same shard, length and dims."};
}

}  // namespace cudachunk

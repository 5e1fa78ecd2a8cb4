#include "plugins/elements/zip/zipped_shards.hpp"

#include <numeric>

#include "kernels/operations/cadence.hpp"
#include "plugins/elements/zip/collector.hpp"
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
    const std::size_t span = span_of(side, lead);
    Whole& whole = *common.whole;
    // An input that ends inside a batch of the lead leaves that batch out.
    if (const auto own = Cadence::scaled(length, span, lead.item_samples); own < whole.items)
      whole.items = whole.batched ? own / whole.grain * whole.grain : own;
    if (!whole.batched)
      whole.grain = std::lcm(whole.grain, span / std::gcd(span, lead.item_samples));
  }
  return all.sides_.empty() ? std::nullopt : std::optional{std::move(all)};
}

// The last shard takes what the others lack too, so that it ends as one run would.
Interval ZippedShards::items_of(std::size_t n, Interval items) const {
  const Side& side = sides_.at(n);
  const Side& lead = sides_.front();
  const std::size_t span = span_of(side, lead);
  const Whole whole = lead_.shard.whole.value_or(Whole{});
  items = whole.in_grains(items);
  const bool has_end = lead_.shard.is_last() && items.end == whole.items;
  return {
      items.first * lead.item_samples / span,
      has_end ? side.length.value_or(0) : kernels::parts_of(items.end * lead.item_samples, span)};
}

void ShardStarts::note(unsigned number, const Format& format, const Shard& shard) {
  const Side side{format, shard.whole ? std::optional{shard.whole->items} : std::nullopt};
  const std::uint64_t first =
      shard.whole ? shard.items.first : shard.first * (side.layout.samples() / side.item_samples);
  const std::scoped_lock lock{mutex_};
  starts_.insert_or_assign(number, Start{side, first});
  const auto& [lead_number, lead] = *starts_.begin();
  const std::uint64_t sample = lead.first * lead.side.item_samples;
  for (const auto& [other_number, other] : starts_) {
    if (other.first * span_of(other.side, lead.side) == sample) continue;
    throw FormatError{"The shard of input " + name_of_input(other_number) + " starts at sample " +
                      std::to_string(other.first * other.side.item_samples) + ", but that of " +
                      name_of_input(lead_number) + " at " + std::to_string(sample) +
                      ". Give them the same shard, length and dims."};
  }
}

void ShardStarts::clear() {
  const std::scoped_lock lock{mutex_};
  starts_.clear();
}

}  // namespace cudachunk

#include "kernels/operations/reduce/grouping.hpp"

#include "kernels/operations/common/axes.hpp"

namespace cudachunk::kernels {

Plan Grouping::plan(const Layout& input, bool parts) {
  const Layout item = axes_ || !input.has_shape() ? array_of(input) : input.packed();
  const auto reduced = axes_ ? find_axes("axes", *axes_, item) : std::vector<std::size_t>{0};
  const auto is_reduced = [&](std::size_t axis) { return std::ranges::count(reduced, axis) != 0; };
  if (!is_reduced(0) && items_ != Cadence::kWholeRun && items_ != 1) {
    throw UserError{"items=" + std::to_string(items_) +
                    " groups axis 0, which is not among axes. Add it, or leave items unset."};
  }
  group_items_ = is_reduced(0) ? items_ : 1;

  Axes down{{1, static_cast<std::int64_t>(item.bytes)}};
  Axes across = down;
  Shape kept;
  rows_per_item_ = 1;
  reduces_last_axis_ = false;
  for (std::size_t axis = 0; axis < item.shape.size(); ++axis) {
    const std::size_t extent = item.shape[axis];
    (is_reduced(axis + 1) ? down : across)
        .push_back({extent, static_cast<std::int64_t>(item.strides[axis])});
    if (extent > 1) reduces_last_axis_ = is_reduced(axis + 1);
    if (is_reduced(axis + 1)) {
      rows_per_item_ *= extent;
    } else {
      kept.push_back(extent);
    }
  }
  const std::size_t numbers = parts ? item.encoding.parts : 1;
  if (numbers > 1) across.push_back({numbers, item.encoding.bytes});
  terms_ = {.reader = Reader{item.encoding},
            .down = Walk{down},
            .across = Walk{across},
            .columns = product_of(kept) * numbers,
            .group = Cadence::scaled(group_items_, rows_per_item_, 1)};
  const bool keeps_bins = !is_reduced(item.shape.size());
  return {.output = {.shape = kept, .spectrum = keeps_bins ? item.spectrum : Spectrum{}},
          .cadence = {.in = group_items_},
          .packed_inputs = {item},
          .accumulates = true};
}

Terms Grouping::terms_of(const std::uint8_t* data, std::size_t count, std::uint64_t earlier) const {
  Terms terms = terms_;
  terms.data = data;
  terms.rows = count * rows_per_item_;
  terms.begun = earlier % group_items_ * rows_per_item_;
  return terms;
}

void require_real(const Layout& input, const std::string& what) {
  if (!input.is_complex()) return;
  throw InputError{"Complex samples have no " + what +
                   ". Put cudachunkmap expr=\"abs(x)\" before this element."};
}

}  // namespace cudachunk::kernels

#include "kernels/operations/reduce/reduce.hpp"

#include <algorithm>
#include <bit>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/reduce/lanes.hpp"

namespace cudachunk::kernels {
namespace {

// These numbers fix the order of the sums, so they must not depend on the device or the chunk.
constexpr std::size_t kEnoughTotals = 65536;  // To occupy a GPU.
constexpr int kFoldedBits = 5;

constexpr std::size_t kMostPooled = 16;  // Terms of an output.

// Each lane should have enough terms to be worth storing. Along the last axis, neighbouring threads
// should also read neighbouring samples, which fill a sector of memory from eight on.
int lane_bits_of(const Grouping& grouping) {
  const Terms& terms = grouping.terms();
  const std::size_t least_terms = grouping.rows_per_item() == 1 ? 16 : 128;
  std::size_t lanes = std::min(kEnoughTotals / terms.columns, terms.group / least_terms);
  if (grouping.reduces_last_axis() && terms.group > kMostPooled)
    lanes = std::max(lanes, std::min<std::size_t>(terms.group / Reader::kBatch, 8));
  return static_cast<int>(std::bit_width(lanes | 1)) - 1;
}

// The jobs for one kind of total, whose type only they know.
struct Jobs {
  template <class Total>
  [[nodiscard]] static Jobs of() {
    return {sizeof(Total), load_jobs<Pooling<Total>, Accumulation<Total>, Fold<Total>>,
            [](Stream& stream, std::size_t outputs, const Lanes& lanes, const Terms& terms) {
              for_each(stream, parts_of(outputs, Reader::kBatch),
                       Pooling<Total>{lanes, terms, outputs});
            },
            [](Stream& stream, std::size_t count, const Lanes& lanes, const Terms& terms,
               void* totals, const void* carried) {
              for_each(stream, count,
                       Accumulation<Total>{lanes, terms, static_cast<Total*>(totals),
                                           static_cast<const Total*>(carried)});
            },
            [](Stream& stream, std::size_t count, const Lanes& lanes, void* totals, int from,
               int to, std::uint64_t rows) {
              for_each(stream, count,
                       Fold<Total>{lanes, static_cast<Total*>(totals), from, to, rows});
            }};
  }

  template <template <class> class Total>
  [[nodiscard]] static Jobs of(bool exact) {
    return exact ? of<Total<Exact>>() : of<Total<double>>();
  }

  std::size_t total_bytes = 0;
  void (*load)(Stream&) = nullptr;
  void (*pool)(Stream&, std::size_t, const Lanes&, const Terms&) = nullptr;
  void (*accumulate)(Stream&, std::size_t, const Lanes&, const Terms&, void*,
                     const void*) = nullptr;
  void (*fold)(Stream&, std::size_t, const Lanes&, void*, int, int, std::uint64_t) = nullptr;
};

class Reduce final : public Operation {
 public:
  Reduce(Reduction reduction, Grouping grouping, std::optional<SampleType> type)
      : lanes_{reduction}, grouping_{std::move(grouping)}, type_{type} {}

  Plan plan(const Layout& input) override {
    using enum Reduction;
    const Reduction reduction = lanes_.reduction;
    const Encoding& encoding = input.encoding;
    const bool complex = input.is_complex();
    const bool locates = reduction == kArgmin || reduction == kArgmax;
    if (locates || reduction == kMin || reduction == kMax)
      require_real(input, "minimum or maximum");
    const bool keeps_parts = reduction == kSum || reduction == kMean;
    bool exact = false;
    if (locates) {
      exact = encoding.is_integer() && encoding.bytes == 8;
      jobs_ = Jobs::of<Located>(exact);
    } else if (reduction == kStd || reduction == kVar) {
      jobs_ = complex ? Jobs::of<Moments<2>>() : Jobs::of<Moments<1>>();
    } else if (reduction == kRms) {
      jobs_ = complex ? Jobs::of<Squares<2>>() : Jobs::of<Squares<1>>();
    } else {
      exact =
          reduction != kMean && encoding.is_integer() && encoding.zero == std::floor(encoding.zero);
      jobs_ = keeps_parts ? Jobs::of<Sum>(exact) : Jobs::of<Extreme>(exact);
    }

    Plan plan = grouping_.plan(input, keeps_parts);
    const SampleType usual =
        locates ? SampleType::kInt64 : float_type_for(input, complex && keeps_parts);
    plan.output = plan.output.with_type(type_.plan(input, usual, exact));
    lanes_.columns = Divisor{grouping_.terms().columns};
    lanes_.lane_bits = lane_bits_of(grouping_);
    lanes_.lanes_last = grouping_.reduces_last_axis();
    return plan;
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    type_.prepare(setup.device);
    sides_ = {Workspace{setup.device}, Workspace{setup.device}};
    jobs_.load(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    review();  // A live stream has no end to wait for.
    const Terms terms = grouping_.terms_of(chunk.in.data, chunk.in.count, chunk.earlier);
    lanes_.results = type_.at(chunk.out.data);
    if (grouping_.items() == 1 && terms.group <= kMostPooled && lanes_.lane_bits == 0) {
      jobs_.pool(stream, chunk.out.count * terms.columns, lanes_, terms);
      return;
    }
    const std::size_t per_group = terms.columns << lanes_.lane_bits;
    const std::size_t group_bytes = per_group * jobs_.total_bytes;
    const bool folds = lanes_.lane_bits != 0;
    std::size_t stored = terms.groups();
    if (!folds) stored -= chunk.out.count;
    std::swap(sides_[0], sides_[1]);
    auto* totals = sides_[0].reserve<std::byte>(stream, stored * group_bytes);
    jobs_.accumulate(stream, terms.groups() * per_group, lanes_, terms, totals, carried_);
    carried_ = totals + excess(stored, 1) * group_bytes;
    if (folds && chunk.out.count != 0) fold(stream, totals, chunk.out.count, terms.group);
  }

  void finish(Stream& stream, const Chunk& chunk) override {
    lanes_.results = type_.at(chunk.out.data);
    fold(stream, carried_, 1, grouping_.terms_of(nullptr, 0, chunk.earlier).begun);
  }

  void review() override { type_.review(); }

 private:
  void fold(Stream& stream, void* totals, std::size_t groups, std::uint64_t rows) const {
    for (int from = lanes_.lane_bits, to = -1; to != 0; from = to) {
      to = std::max(from - kFoldedBits, 0);
      jobs_.fold(stream, groups * lanes_.columns.value() << to, lanes_, totals, from, to, rows);
    }
  }

  Lanes lanes_;
  Grouping grouping_;
  ResultType type_;
  Jobs jobs_;
  std::array<Workspace, 2> sides_;  // The second has the totals of the chunk before.
  void* carried_ = nullptr;
};

}  // namespace

std::unique_ptr<Operation> make_reduce(Reduction reduction, Grouping grouping,
                                       std::optional<SampleType> type) {
  return std::make_unique<Reduce>(reduction, std::move(grouping), type);
}

}  // namespace cudachunk::kernels

#include "kernels/operations/iir/iir.hpp"

#include <numeric>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/iir/scan.hpp"

namespace cudachunk::kernels {
namespace {

// The size of each level's groups, as a power of two. The top one has all of a run in one group.
// With few states a step is so short that two more launches would cost more than longer groups.
std::vector<int> group_bits_for(int states) {
  constexpr int kFewStates = 4;
  return states <= kFewStates ? std::vector{6, 6, 62} : std::vector{6, 4, 4, 62};
}

// The most that a shard reads back.
constexpr std::uint64_t kMostSettling = std::uint64_t{1} << 24;

// What one direction of a level hands from chunk to chunk. It reads one half and writes the other.
struct Carry {
  DoubleDouble* carried = nullptr;
  DoubleDouble* to_carry = nullptr;
};

struct Level {
  Workspace matrix_space;
  const DoubleDouble* matrix = nullptr;
  Workspace above;
  Carry up;
  Carry down;
  Sweep sweep;  // For the present chunk.
};

class Iir final : public Operation {
 public:
  explicit Iir(Sections sections)
      : sections_{std::move(sections)},
        group_bits_{group_bits_for(sections_.states())},
        levels_(group_bits_.size()) {}

  Plan plan(const Layout& input) override {
    const std::uint64_t settling = sections_.settling().value_or(kEndless);
    Plan plan{.output = input.as_floats(input.is_complex() || sections_.parts() == 2),
              .cadence = {.history = settling},
              .accumulates = true};
    if (settling > kMostSettling) {
      plan.objection_to_shards = "the filter's state takes more than " +
                                 std::to_string(kMostSettling) +
                                 " items to decay, which is the most that a shard reads back";
    }
    return plan;
  }

  void prepare(const Setup& setup) override {
    Stream& stream = setup.stream;
    stream.finish();
    split_bits_ = setup.input.is_complex() && sections_.parts() == 1 ? 1 : 0;
    lanes_ = Divisor{setup.input.samples() << split_bits_};
    gain_ = setup.full_scale_gain();
    coefficient_space_ = Workspace{setup.device};
    cascade_ = sections_.cascade(coefficient_space_.fill(stream, sections_.coefficients()));
    carry_space_ = Workspace{setup.device};
    DoubleDouble* side = carries_ = carry_space_.reserve<DoubleDouble>(stream, carried_values());
    for (Level& level : levels_) {
      level = {.matrix_space = Workspace{setup.device}, .above = Workspace{setup.device}};
      for (Carry* carry : {&level.up, &level.down}) {
        *carry = {side, side + state_values()};
        side += 2 * state_values();
      }
    }
    const auto bits_below = [&](std::size_t level) {
      return std::reduce(group_bits_.begin(), group_bits_.begin() + static_cast<int>(level));
    };
    const auto matrices = sections_.transitions(bits_below(levels_.size() - 1) + 1);
    for (std::size_t n = 1; n < levels_.size(); ++n)
      levels_.at(n).matrix =
          levels_.at(n).matrix_space.fill(stream, matrices.at(bits_below(n)).terms);
    load_tile_jobs<SampleScan<1>, SampleScan<2>, StateScan>(stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.earlier == 0)
      stream.zero(reinterpret_cast<std::byte*>(carries_), carried_values() * sizeof(DoubleDouble));
    std::size_t reached = 0;  // Levels at which the chunk has elements.
    for (Interval own{chunk.earlier, chunk.earlier + chunk.in.count}; !own.empty(); ++reached) {
      const int bits = group_bits_.at(reached);
      const Interval groups{own.first >> bits, own.end >> bits};
      Level& level = levels_.at(reached);
      level.sweep = {
          .lanes = lanes_,
          .states = sections_.states(),
          .group_bits = bits,
          .begun = own.first - (groups.first << bits),
          .count = own.size(),
          .above = level.above.reserve<DoubleDouble>(stream, groups.size() * state_values())};
      if (reached + 1 < levels_.size()) sweep(stream, chunk, reached, true);
      own = groups;
    }
    while (reached-- != 0) sweep(stream, chunk, reached, false);
  }

 private:
  [[nodiscard]] std::size_t state_values() const { return lanes_.value() * sections_.states(); }
  [[nodiscard]] std::size_t carried_values() const { return levels_.size() * 4 * state_values(); }

  void sweep(Stream& stream, const Chunk& chunk, std::size_t number, bool goes_up) {
    Level& level = levels_.at(number);
    Carry& carry = goes_up ? level.up : level.down;
    Sweep sweep = level.sweep;
    sweep.goes_up = goes_up;
    sweep.carried = carry.carried;
    sweep.to_carry = carry.to_carry;
    std::swap(carry.carried, carry.to_carry);
    if (number != 0) {
      const StateScan job{sweep, level.matrix, levels_.at(number - 1).sweep.above};
      for_each_tile(stream, parts_of(sweep.runs(), job.runs_per_tile()), job);
    } else if (sections_.parts() == 2) {
      scan_samples<SampleScan<2>>(stream, chunk, sweep);
    } else {
      scan_samples<SampleScan<1>>(stream, chunk, sweep);
    }
  }

  template <class Job>
  void scan_samples(Stream& stream, const Chunk& chunk, const Sweep& sweep) const {
    for_each_tile(
        stream, parts_of(sweep.runs(), Job::kThreads),
        Job{sweep, cascade_, Signal{chunk.in}, split_bits_, gain_,
            static_cast<std::uint64_t>(chunk.start), chunk.out.count, chunk.out.as<float>()});
  }

  Sections sections_;
  std::vector<int> group_bits_;
  int split_bits_ = 0;
  Divisor lanes_;
  double gain_ = 1;
  Workspace coefficient_space_;
  Cascade cascade_;
  Workspace carry_space_;
  DoubleDouble* carries_ = nullptr;
  std::vector<Level> levels_;
};

}  // namespace

std::unique_ptr<Operation> make_iir(Sections sections) {
  return std::make_unique<Iir>(std::move(sections));
}

}  // namespace cudachunk::kernels

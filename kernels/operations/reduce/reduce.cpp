#include "kernels/operations/reduce/reduce.hpp"

#include <algorithm>
#include <bit>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/workspace.hpp"

namespace cudachunk::kernels {
namespace {

// Enough totals to occupy a GPU, each with enough items to be worth storing. These numbers fix
// the order of the sums, so they must not depend on the device.
constexpr std::size_t kEnoughTotals = 65536;
constexpr std::size_t kLeastPerLane = 16;
constexpr std::size_t kFanIn = 32;

class Reduce final : public Operation {
 public:
  Reduce(Reduction reduction, std::uint64_t group) : lanes_{reduction, group} {}

  Plan plan(const Layout& input) override {
    const Reduction reduction = lanes_.reduction;
    const bool complex = input.is_complex() && reduction != Reduction::kRms;
    if (complex && (reduction == Reduction::kMin || reduction == Reduction::kMax)) {
      throw InputError{
          "Complex samples have no minimum or maximum. Put cudachunkmap expr=\"abs(x)\" before "
          "this element."};
    }
    lanes_.columns = input.samples() * (complex ? 2 : 1);
    lanes_.lanes = std::bit_floor(std::max<std::size_t>(
        std::min(kEnoughTotals / lanes_.columns, lanes_.group / kLeastPerLane), 1));
    wide_ = input.encoding.kind == Encoding::Kind::kFloat && input.encoding.bytes == 8;
    const SampleType real = wide_ ? SampleType::kFloat64 : SampleType::kFloat32;
    return {.output = Layout::dense(complex ? SampleType::kComplex64 : real, input.tensor_shape()),
            .cadence = {.in = lanes_.group},
            .accumulates = true};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    sides_ = {Workspace{setup.device}, Workspace{setup.device}};
    load_jobs<Accumulation, Fold>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    const Items& in = chunk.in;
    const std::uint64_t begun = chunk.earlier % lanes_.group;
    const std::size_t groups = (begun + in.count - 1) / lanes_.group + 1;
    const std::size_t per_group = lanes_.lanes * lanes_.columns;
    std::swap(sides_[0], sides_[1]);
    Lanes lanes = lanes_;
    lanes.totals = sides_[0].reserve<double>(stream, groups * per_group);
    for_each(stream, groups * per_group, Accumulation{lanes, in, begun, carried_});
    carried_ = lanes.totals + (groups - 1) * per_group;
    if (chunk.out.count != 0) fold(stream, lanes, chunk.out);
  }

  void finish(Stream& stream, const Chunk& chunk) override {
    Lanes lanes = lanes_;
    lanes.group = chunk.earlier % lanes_.group;
    lanes.totals = carried_;
    fold(stream, lanes, chunk.out);
  }

 private:
  void fold(Stream& stream, const Lanes& lanes, const Items& out) const {
    for (std::size_t from = lanes.lanes, to = 0; to != 1; from = to) {
      to = std::max<std::size_t>(from / kFanIn, 1);
      for_each(stream, out.count * to * lanes.columns, Fold{lanes, from, to, out.data, wide_});
    }
  }

  Lanes lanes_;
  bool wide_ = false;               // The output is float64.
  std::array<Workspace, 2> sides_;  // The second has the totals of the chunk before.
  double* carried_ = nullptr;
};

}  // namespace

std::unique_ptr<Operation> make_reduce(Reduction reduction, std::uint64_t group) {
  return std::make_unique<Reduce>(reduction, group);
}

}  // namespace cudachunk::kernels

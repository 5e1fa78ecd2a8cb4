#include "kernels/reduce/reduce.hpp"

#include <algorithm>
#include <bit>

#include "kernels/series/for_each.hpp"
#include "kernels/series/workspace.hpp"

namespace cudachunk::kernels {
namespace {

// Enough totals to occupy a GPU, each with enough items to be worth storing. These numbers fix
// the order of the sums, so they must not depend on the device.
constexpr std::size_t kEnoughTotals = 65536;
constexpr std::size_t kLeastPerLane = 16;
constexpr std::size_t kFanIn = 32;

std::size_t lanes_for(const ReducePlan& plan) {
  return std::bit_floor(
      std::max<std::size_t>(std::min(kEnoughTotals / plan.columns, plan.group / kLeastPerLane), 1));
}

class Reduce final : public SeriesOperation {
 public:
  Reduce(const ReducePlan& plan, const std::shared_ptr<Device>& device, Stream& stream)
      : lanes_{plan.reduction, plan.group, lanes_for(plan), plan.columns},
        wide_{plan.wide},
        sides_{Workspace{device}, Workspace{device}} {
    load_jobs<Accumulation, Fold>(stream);
  }

  void take(Stream& stream, const Series& in, std::uint64_t earlier, std::byte* out,
            std::size_t outputs) override {
    const std::uint64_t begun = earlier % lanes_.group;
    const std::size_t groups = (begun + in.items - 1) / lanes_.group + 1;
    const std::size_t per_group = lanes_.lanes * lanes_.columns;
    std::swap(sides_[0], sides_[1]);
    Lanes lanes = lanes_;
    lanes.totals = sides_[0].reserve<double>(stream, groups * per_group);
    for_each(stream, groups * per_group, Accumulation{lanes, in, begun, carried_});
    carried_ = lanes.totals + (groups - 1) * per_group;
    if (outputs != 0) fold(stream, lanes, outputs, out);
  }

  void finish(Stream& stream, std::uint64_t items, std::byte* out) override {
    Lanes lanes = lanes_;
    lanes.group = items % lanes_.group;
    lanes.totals = carried_;
    fold(stream, lanes, 1, out);
  }

 private:
  void fold(Stream& stream, const Lanes& lanes, std::size_t groups, std::byte* out) const {
    for (std::size_t from = lanes.lanes, to = 0; to != 1; from = to) {
      to = std::max<std::size_t>(from / kFanIn, 1);
      for_each(stream, groups * to * lanes.columns, Fold{lanes, from, to, out, wide_});
    }
  }

  Lanes lanes_;
  bool wide_;
  std::array<Workspace, 2> sides_;  // The second has the totals of the chunk before.
  double* carried_ = nullptr;
};

}  // namespace

std::unique_ptr<SeriesOperation> make_reduce(const ReducePlan& plan,
                                             const std::shared_ptr<Device>& device,
                                             Stream& stream) {
  return std::make_unique<Reduce>(plan, device, stream);
}

}  // namespace cudachunk::kernels

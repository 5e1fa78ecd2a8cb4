#include "kernels/operations/reduce/reduce.hpp"

#include <algorithm>
#include <bit>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

// Enough totals to occupy a GPU, each with enough items to be worth storing. These numbers fix
// the order of the sums, so they must not depend on the device.
constexpr std::size_t kEnoughTotals = 65536;
constexpr std::size_t kLeastPerLane = 16;
constexpr std::size_t kFanIn = 32;

class Reduce final : public Operation {
 public:
  Reduce(Reduction reduction, std::uint64_t group, std::optional<SampleType> type)
      : lanes_{reduction, group}, type_{type} {}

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
    exact_ = input.encoding.is_integer() &&
             input.encoding.zero == std::floor(input.encoding.zero) &&
             reduction != Reduction::kMean && reduction != Reduction::kRms;
    exact_type_ = complex ? SampleType::kComplex128 : SampleType::kInt64;
    if (input.encoding == encoding_of(SampleType::kUint64)) exact_type_ = SampleType::kUint64;
    output_ = output_type(input.encoding, complex);
    return {.output = Layout::dense(output_, input.tensor_shape()),
            .cadence = {.in = lanes_.group},
            .accumulates = true};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    review();
    sides_ = {Workspace{setup.device}, Workspace{setup.device}};
    losses_.reset();
    if (exact_ || type_) {
      losses_ = std::make_unique<Block>(Placement{setup.device}, Space::kPinned, sizeof(Losses));
      *losses() = {};
    }
    if (exact_) {
      load_jobs<Accumulation<Exact>, Fold<Exact>>(setup.stream);
    } else {
      load_jobs<Accumulation<double>, Fold<double>>(setup.stream);
    }
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    review();  // A live stream has no end to wait for.
    exact_ ? accumulate<Exact>(stream, chunk) : accumulate<double>(stream, chunk);
  }

  void finish(Stream& stream, const Chunk& chunk) override {
    Lanes lanes = lanes_;
    lanes.group = chunk.earlier % lanes_.group;
    exact_ ? fold(stream, lanes, static_cast<Exact*>(carried_), chunk.out)
           : fold(stream, lanes, static_cast<double*>(carried_), chunk.out);
  }

  // Whoever asks for a float type expects it to round.
  void review() override {
    if (warned_ || !losses_) return;
    const std::string name = info(output_).name;
    if (std::atomic_ref{losses()->out_of_range} != 0) {
      warned_ = true;
      warn_user("A result did not fit type=" + name + ". Choose a wider type, such as float64.");
    } else if (!type_ && std::atomic_ref{losses()->rounded} != 0) {
      warned_ = true;
      warn_user("A result was a whole number with more digits than " + name +
                " holds, and was rounded. Set type=" + info(exact_type_).name + " to keep them.");
    }
  }

 private:
  [[nodiscard]] SampleType output_type(const Encoding& input, bool complex) const {
    if (type_ && complex != (encoding_of(*type_).parts == 2)) {
      throw UserError{std::string{"The result is "} + (complex ? "complex" : "real") +
                      ", but type=" + info(*type_).name + " is not. Use " +
                      (complex ? "complex64 or complex128." : "float32, float64 or int64.")};
    }
    const bool wide = input.kind == Encoding::Kind::kFloat && input.bytes == 8;
    if (complex) return type_.value_or(wide ? SampleType::kComplex128 : SampleType::kComplex64);
    return type_.value_or(wide ? SampleType::kFloat64 : SampleType::kFloat32);
  }

  [[nodiscard]] Losses* losses() const {
    return losses_ ? reinterpret_cast<Losses*>(losses_->data()) : nullptr;
  }

  template <class Total>
  void accumulate(Stream& stream, const Chunk& chunk) {
    const Items& in = chunk.in;
    const std::uint64_t begun = chunk.earlier % lanes_.group;
    const std::size_t groups = (begun + in.count - 1) / lanes_.group + 1;
    const std::size_t per_group = lanes_.lanes * lanes_.columns;
    std::swap(sides_[0], sides_[1]);
    auto* totals = sides_[0].reserve<Total>(stream, groups * per_group);
    for_each(stream, groups * per_group,
             Accumulation<Total>{lanes_, totals, in, begun, static_cast<Total*>(carried_)});
    carried_ = totals + (groups - 1) * per_group;
    if (chunk.out.count != 0) fold(stream, lanes_, totals, chunk.out);
  }

  template <class Total>
  void fold(Stream& stream, const Lanes& lanes, Total* totals, const Items& out) const {
    for (std::size_t from = lanes.lanes, to = 0; to != 1; from = to) {
      to = std::max<std::size_t>(from / kFanIn, 1);
      for_each(stream, out.count * to * lanes.columns,
               Fold<Total>{lanes, totals, from, to, out.data, out.encoding, losses()});
    }
  }

  Lanes lanes_;
  std::optional<SampleType> type_;
  SampleType output_ = SampleType::kFloat32;
  SampleType exact_type_ = SampleType::kInt64;  // What a warning advises.
  bool exact_ = false;                          // The totals are Exact.
  std::array<Workspace, 2> sides_;              // The second has the totals of the chunk before.
  void* carried_ = nullptr;
  std::unique_ptr<Block> losses_;
  bool warned_ = false;
};

}  // namespace

std::unique_ptr<Operation> make_reduce(Reduction reduction, std::uint64_t group,
                                       std::optional<SampleType> type) {
  return std::make_unique<Reduce>(reduction, group, type);
}

}  // namespace cudachunk::kernels

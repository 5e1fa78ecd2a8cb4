#include "kernels/operations/convolve/convolve.hpp"

#include <numeric>
#include <utility>

#include "kernels/operations/common/axes.hpp"
#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/convolve/weighting.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kMostWeights = 65536;
constexpr double kTruncate = 4;  // SciPy's default, in sigmas.

// The weights of one pass. They have as many axes as the stream.
struct Weights {
  // Along an axis, the weight at `place` multiplies the sample so far on.
  [[nodiscard]] int step(std::size_t axis, std::size_t place) const {
    return static_cast<int>(shape[axis] / 2) - static_cast<int>(place);
  }
  [[nodiscard]] int least(std::size_t axis) const { return step(axis, shape[axis] - 1); }

  Shape shape;
  std::vector<float> values;
  int parts = 1;
};

// The passes for a stream of such items. Only the first may have weights along time.
using MakePasses = std::function<std::vector<Weights>(const Layout&)>;

Weights gaussian_along(std::size_t axis, std::size_t rank, double sigma) {
  const auto radius = static_cast<int>(std::floor(kTruncate * sigma + 0.5));
  std::vector<double> bell;
  for (int x = -radius; x <= radius; ++x)
    bell.push_back(x == 0 ? 1 : std::exp(-0.5 * (x / sigma) * (x / sigma)));
  const double sum = std::accumulate(bell.begin(), bell.end(), 0.0);
  Weights weights{Shape(rank, 1)};
  weights.shape[axis] = bell.size();
  for (const double value : bell) weights.values.push_back(static_cast<float>(value / sum));
  return weights;
}

std::vector<double> sigma_of_each_axis(const std::vector<double>& given, const Layout& item) {
  const std::size_t rank = item.shape.size() + 1;
  if (given.size() == rank) return given;
  if (given.size() != 1) {
    throw InputError{"sigma has " + std::to_string(given.size()) + " numbers, but " +
                     describe_axes(item) +
                     ". Give one for all, or one for each, with 0 for those that stay sharp."};
  }
  std::vector<double> sigmas(rank, item.media == Media::kVideo ? 0 : given.front());
  if (item.media == Media::kVideo)
    sigmas[1 + item.row_axis()] = sigmas[2 + item.row_axis()] = given.front();
  return sigmas;
}

// As in SciPy, a weight of zero is left out, so that it spreads no NaN.
std::vector<Tap> taps_of(const Weights& weights, const Layout& item) {
  std::vector<Tap> taps;
  for (std::size_t index = 0; index < product_of(weights.shape); ++index) {
    Tap tap{.real = weights.values[index * weights.parts],
            .imaginary = weights.parts == 2 ? weights.values[2 * index + 1] : 0};
    std::size_t rest = index;
    for (std::size_t axis = item.shape.size(), weighted = 0; axis != 0;
         rest /= weights.shape[axis--]) {
      if (weights.shape[axis] == 1) continue;
      const int step = weights.step(axis, rest % weights.shape[axis]);
      tap.steps.at(weighted++) = step;
      tap.offset += step * static_cast<std::int64_t>(item.strides[axis - 1]);
    }
    tap.time = weights.step(0, rest);
    if (tap.real != 0 || tap.imaginary != 0) taps.push_back(tap);
  }
  return taps;
}

// All but the addresses.
Weighting job_for(const Weights& weights, const Layout& item) {
  Weighting job{.reader = Reader{item.encoding},
                .item_bytes = static_cast<std::int64_t>(item.bytes),
                .samples = Divisor{item.samples()},
                .spans_time = weights.shape[0] > 1,
                .weight_parts = weights.parts};
  for (std::size_t axis = item.shape.size(); axis != 0; --axis) {
    if (weights.shape[axis] == 1) continue;
    const std::size_t stride = item.strides[axis - 1];
    job.axes.at(job.axis_count++) = {
        Divisor{stride / item.encoding.sample_bytes()}, Divisor{item.shape[axis - 1]},
        static_cast<std::int64_t>(stride), weights.least(axis), weights.step(axis, 0)};
  }
  return job;
}

class Convolve final : public Operation {
 public:
  Convolve(MakePasses make_passes, Edge edge) : make_passes_{std::move(make_passes)}, edge_{edge} {}

  Plan plan(const Layout& input) override {
    const Layout item = array_of(input);
    passes_ = make_passes_(item);
    const Weights& first = passes_.front();
    if (std::ranges::count_if(std::span{first.shape}.subspan(1),
                              [](std::size_t extent) { return extent > 1; }) > kMostWeightedAxes) {
      throw InputError{"weights has the shape " + to_string(first.shape) + "; the limit is " +
                       std::to_string(kMostWeightedAxes) + " axes longer than 1, beside time."};
    }
    const bool complex = item.is_complex() || first.parts == 2;
    return {.output = Layout::dense(complex ? SampleType::kComplex64 : SampleType::kFloat32,
                                    item.shape, item.media),
            .cadence = cadence_of_reach(first.least(0), first.step(0, 0), edge_),
            .arrays = {item}};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    for (Workspace* space : {&tap_space_, &sides_[0], &sides_[1]}) *space = Workspace{setup.device};
    jobs_.clear();
    std::vector<Tap> all;
    for (const Weights& weights : passes_) {
      const Layout& item = jobs_.empty() ? setup.input : setup.output;
      const std::vector<Tap> taps = taps_of(weights, item);
      all.insert(all.end(), taps.begin(), taps.end());
      jobs_.push_back(job_for(weights, item));
      jobs_.back().tap_count = static_cast<int>(taps.size());
    }
    if (all.empty()) all.emplace_back();
    for (const Tap* taps = tap_space_.fill(setup.stream, all); Weighting & job : jobs_) {
      job.taps = std::exchange(taps, taps + job.tap_count);
      job.edge = edge_;
      job.parts = setup.output.encoding.parts;
    }
    jobs_.front().gain = setup.audio_gain();
    load_jobs<Weighting>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.out.count == 0) return;
    const std::size_t floats = chunk.out.count * chunk.out.channels * chunk.out.encoding.parts;
    RunItems in = run_items_of(chunk.in, chunk.earlier);
    for (std::size_t pass = 0; pass < jobs_.size(); ++pass) {
      Weighting job = jobs_[pass];
      job.in = in;
      job.start = pass == 0 ? chunk.start : 0;
      job.out = pass + 1 == jobs_.size() ? chunk.out.as<float>()
                                         : sides_.at(pass % 2).reserve<float>(stream, floats);
      for_each(stream, floats, job);
      in = {.data = reinterpret_cast<const std::uint8_t*>(job.out),
            .count = static_cast<std::int64_t>(chunk.out.count)};
    }
  }

 private:
  MakePasses make_passes_;
  Edge edge_;
  std::vector<Weights> passes_;
  std::vector<Weighting> jobs_;
  Workspace tap_space_;
  std::array<Workspace, 2> sides_;  // The results of the passes before the last, in turn.
};

}  // namespace

std::unique_ptr<Operation> make_convolve(const npy::Array& weights, Edge edge) {
  if (weights.count() == 0 || weights.count() > kMostWeights) {
    weights.refuse("has the shape " + to_string(weights.shape()) + ", but needs 1 to " +
                   std::to_string(kMostWeights) + " numbers.");
  }
  const Weights given{weights.shape(), weights.finite_values(), weights.is_complex() ? 2 : 1};
  const auto make_passes = [given](const Layout& item) {
    const std::size_t rank = item.shape.size() + 1;
    Weights all = given;
    while (all.shape.size() > rank && all.shape.front() == 1) all.shape.erase(all.shape.begin());
    if (all.shape.size() > rank) {
      throw InputError{"weights has the shape " + to_string(given.shape) + ", but " +
                       describe_axes(item) + "."};
    }
    all.shape.insert(all.shape.begin(), rank - all.shape.size(), 1);
    return std::vector{all};
  };
  return std::make_unique<Convolve>(make_passes, edge);
}

std::unique_ptr<Operation> make_gaussian(std::vector<double> sigmas, Edge edge) {
  constexpr int kMostSigma = static_cast<int>(kMostWeights / (2 * kTruncate));
  if (std::ranges::any_of(sigmas, [](double sigma) { return sigma < 0 || sigma > kMostSigma; }))
    throw UserError{"sigma is out of range. Use 0 to " + std::to_string(kMostSigma) + "."};
  const auto make_passes = [given = std::move(sigmas)](const Layout& item) {
    const std::vector<double> each = sigma_of_each_axis(given, item);
    std::vector<Weights> passes;
    for (std::size_t axis = 0; axis < each.size(); ++axis) {
      Weights weights = gaussian_along(axis, each.size(), each[axis]);
      const bool is_only_chance = axis + 1 == each.size() && passes.empty();
      if (weights.values.size() > 1 || is_only_chance) passes.push_back(std::move(weights));
    }
    return passes;
  };
  return std::make_unique<Convolve>(make_passes, edge);
}

}  // namespace cudachunk::kernels

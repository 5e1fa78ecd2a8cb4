#include "kernels/operations/convolve/convolve.hpp"

#include <numeric>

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

  // The last along which there are several; else time.
  [[nodiscard]] std::size_t last_axis() const {
    std::size_t axis = shape.size() - 1;
    while (axis != 0 && shape[axis] == 1) --axis;
    return axis;
  }

  // The steps along the axes before that are listed from the last to the first.
  [[nodiscard]] std::vector<WeightLine> lines() const {
    std::vector<WeightLine> all(product_of(std::span{shape}.first(last_axis())));
    for (std::size_t number = 0; WeightLine & line : all) {
      std::size_t rest = number++;
      for (std::size_t axis = last_axis(), listed = 0; axis-- != 0; rest /= shape[axis]) {
        if (shape[axis] == 1) continue;
        (axis == 0 ? line.time : line.steps.at(listed++)) = step(axis, rest % shape[axis]);
      }
    }
    return all;
  }

  // Each line is reversed, so that it follows its samples, and has its parts one after the other.
  [[nodiscard]] std::vector<float> by_lines() const {
    const std::size_t length = shape[last_axis()];
    std::vector<float> all;
    for (std::size_t end = length; end * parts <= values.size(); end += length) {
      for (int part = 0; part < parts; ++part) {
        for (std::size_t n = 1; n <= length; ++n) all.push_back(values[(end - n) * parts + part]);
      }
    }
    return all;
  }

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

// One pass on the device.
class Pass {
 public:
  Pass(const Weights& weights, const Layout& item, const Setup& setup, Edge edge)
      : line_space_{setup.device}, weight_space_{setup.device} {
    const std::size_t along = weights.last_axis();
    const int parts = setup.output.encoding.parts;
    const auto stride_of = [&](std::size_t axis) {
      return axis == 0 ? item.bytes : item.strides[axis - 1];
    };
    job_ = {.reader = Reader{item.encoding},
            .item_bytes = static_cast<std::int64_t>(item.bytes),
            .samples = Divisor{item.samples()},
            .edge = edge,
            .along_time = along == 0,
            .extent = along == 0 ? 0 : static_cast<std::int64_t>(item.shape[along - 1]),
            .stride = static_cast<std::int64_t>(stride_of(along)),
            .inner = Divisor{stride_of(along) / item.encoding.sample_bytes() * parts},
            .length = static_cast<int>(weights.shape[along]),
            .least = weights.least(along),
            .weight_parts = weights.parts,
            .parts = parts};
    for (std::size_t axis = along; axis-- > 1;) {
      if (weights.shape[axis] == 1) continue;
      job_.axes.at(job_.axis_count++) = {Divisor{stride_of(axis) / item.encoding.sample_bytes()},
                                         Divisor{item.shape[axis - 1]},
                                         static_cast<std::int64_t>(stride_of(axis))};
    }
    const std::vector<WeightLine> lines = weights.lines();
    job_.line_count = static_cast<int>(lines.size());
    job_.lines = line_space_.fill(setup.stream, lines);
    job_.weights = weight_space_.fill(setup.stream, weights.by_lines());
  }

  // Writes `count` items, the first of which stands for item `start` of the input.
  void run(Stream& stream, const RunItems& in, std::int64_t start, std::size_t count, float gain,
           float* out) const {
    Weighting job = job_;
    job.in = in;
    job.start = start;
    job.gain = gain;
    job.out = out;
    if (goes_item_by_item(count)) {
      job.tiles = Divisor{parts_of(job.inner.value(), ItemWeighting::kSpan) * ItemWeighting::kWarp};
      for_each(stream, count * job.tiles.value(), ItemWeighting{job});
      return;
    }
    if (job.along_time) job.extent = static_cast<std::int64_t>(count);
    job.tiles = Divisor{parts_of(job.extent, Weighting::kBatch)};
    for_each(stream, count * job.samples.value() * job.parts / job.extent * job.tiles.value(), job);
  }

 private:
  // ItemWeighting has an eighth of Weighting's threads, so only large items occupy a GPU with it.
  [[nodiscard]] bool goes_item_by_item(std::size_t count) const {
    constexpr std::size_t kMostItems = 2;
    constexpr std::size_t kLeastFloats = std::size_t{1} << 18;
    return job_.along_time && job_.weight_parts == 1 && count <= kMostItems &&
           job_.inner.value() >= kLeastFloats;
  }

  Workspace line_space_;
  Workspace weight_space_;
  Weighting job_;
};

class Convolve final : public Operation {
 public:
  Convolve(MakePasses make_passes, Edge edge) : make_passes_{std::move(make_passes)}, edge_{edge} {}

  Plan plan(const Layout& input) override {
    const Layout item = array_of(input);
    weights_ = make_passes_(item);
    const Weights& first = weights_.front();
    if (std::ranges::count_if(std::span{first.shape}.subspan(1),
                              [](std::size_t extent) { return extent > 1; }) > kMostWeightedAxes) {
      throw InputError{"weights has the shape " + to_string(first.shape) + "; the limit is " +
                       std::to_string(kMostWeightedAxes) + " axes longer than 1, beside time."};
    }
    const bool complex = item.is_complex() || first.parts == 2;
    return {.output = item.as_floats(complex),
            .cadence = cadence_of_reach(first.least(0), first.step(0, 0), edge_),
            .packed_inputs = {item}};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    sides_ = {Workspace{setup.device}, Workspace{setup.device}};
    passes_.clear();
    for (const Weights& weights : weights_)
      passes_.emplace_back(weights, passes_.empty() ? setup.input : setup.output, setup, edge_);
    gain_ = setup.audio_gain();
    load_jobs<Weighting, ItemWeighting>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    const std::size_t count = chunk.out.count;
    if (count == 0) return;
    const std::size_t floats = count * chunk.out.channels * chunk.out.encoding.parts;
    RunItems in = run_items_of(chunk.in, chunk.earlier);
    for (std::size_t n = 0; n < passes_.size(); ++n) {
      float* out = n + 1 == passes_.size() ? chunk.out.as<float>()
                                           : sides_.at(n % 2).reserve<float>(stream, floats);
      passes_[n].run(stream, in, n == 0 ? chunk.start : 0, count, n == 0 ? gain_ : 1, out);
      in = {.data = reinterpret_cast<const std::uint8_t*>(out),
            .count = static_cast<std::int64_t>(count)};
    }
  }

 private:
  MakePasses make_passes_;
  Edge edge_;
  std::vector<Weights> weights_;
  std::vector<Pass> passes_;
  float gain_ = 1;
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

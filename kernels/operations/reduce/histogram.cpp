#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/reduce/counting.hpp"
#include "kernels/operations/reduce/reduce.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kMostCounts = std::size_t{1} << 28;  // In one output item.

// As numpy.linspace, in the type of the samples if they are floats.
std::vector<double> edges_of(const Bins& bins, const Encoding& samples) {
  const double step = (bins.high - bins.low) / static_cast<double>(bins.count);
  std::vector<double> edges(bins.count + 1, bins.high);
  for (std::size_t n = 0; n < bins.count; ++n) edges[n] = static_cast<double>(n) * step + bins.low;
  if (samples.is_integer()) return edges;
  for (std::array<std::uint8_t, sizeof(double)> stored{}; double& edge : edges) {
    encode(samples, stored.data(), edge);
    edge = decode<double>(samples, stored.data());
  }
  return edges;
}

class Histogram final : public Operation {
 public:
  Histogram(Grouping grouping, Bins bins) : grouping_{std::move(grouping)}, bins_{bins} {}

  Plan plan(const Layout& input) override {
    require_real(input, "histogram");
    Plan plan = grouping_.plan(input, false);
    Shape shape = plan.output.shape;
    shape.push_back(bins_.count);
    if (grouping_.terms().columns > kMostCounts / bins_.count) {
      throw UserError{"The histograms would have the shape " + to_string(shape) +
                      ", one for each place that axes leaves. The limit is " +
                      std::to_string(kMostCounts) + " counts: name more axes, or fewer bins."};
    }
    plan.output = Layout::dense(SampleType::kInt64, shape);
    edges_ = edges_of(bins_, input.encoding);
    if (!std::isfinite(edges_.back() - edges_.front()) || edges_.back() == edges_.front()) {
      throw UserError{"range is too wide or too narrow for each " + input.name +
                      ". Put cudachunkmap expr=x type=float64 before this element."};
    }
    return plan;
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    edge_space_ = Workspace{setup.device};
    partial_space_ = Workspace{setup.device};
    const Terms& terms = grouping_.terms();
    job_ = {
        .columns = Divisor{terms.columns},
        .group = Divisor{terms.group},
        .bins = static_cast<int>(bins_.count),
        .edges = edge_space_.fill(setup.stream, edges_),
        .low = edges_.front(),
        .high = edges_.back(),
        .scale = static_cast<double>(bins_.count) / (edges_.back() - edges_.front()),
        .partial = partial_space_.reserve<Counting::Count>(setup.stream, setup.output.samples())};
    for (double n = 0; const double edge : edges_)
      job_.margin = std::max(job_.margin, std::abs((edge - job_.low) * job_.scale - n++));
    item_bytes_ = setup.output.bytes;
    launch(setup.stream, job_);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    Counting job = job_;
    job.terms = grouping_.terms_of(chunk.in.data, chunk.in.count, chunk.earlier);
    job.whole_groups = chunk.out.count;
    job.whole = chunk.out.as<Counting::Count>();
    const bool resumes = job.terms.begun != 0;
    if (chunk.out.count != 0) {
      stream.zero(chunk.out.as<std::byte>(), chunk.out.count * item_bytes_);
      if (resumes) finish(stream, chunk);
    }
    if (job.terms.groups() > chunk.out.count && (chunk.out.count != 0 || !resumes))
      stream.zero(reinterpret_cast<std::byte*>(job.partial), item_bytes_);
    launch(stream, job);
  }

  void finish(Stream& stream, const Chunk& chunk) override {
    stream.copy(chunk.out.as<std::byte>(), reinterpret_cast<std::byte*>(job_.partial), item_bytes_);
  }

 private:
  static void launch(Stream& stream, const Counting& job) {
    Kernel kernel = host_loop(job.terms.rows * job.terms.columns, job);
    if constexpr (CUDACHUNK_HAVE_CUDA)
      kernel.cuda = [&](CUstream_st* handle) { return cuda::count(handle, job); };
    stream.launch(std::move(kernel));
  }

  Grouping grouping_;
  Bins bins_;
  std::vector<double> edges_;
  Workspace edge_space_;
  Workspace partial_space_;
  Counting job_;  // Without a chunk.
  std::size_t item_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Operation> make_histogram(Grouping grouping, Bins bins) {
  if (bins.low == bins.high) bins = {bins.count, bins.low - 0.5, bins.high + 0.5};  // As NumPy.
  return std::make_unique<Histogram>(std::move(grouping), bins);
}

}  // namespace cudachunk::kernels

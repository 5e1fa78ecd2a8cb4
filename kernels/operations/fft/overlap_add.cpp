#include <algorithm>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/fft/transformer.hpp"

namespace cudachunk::kernels {
namespace {

// It holds the spectra that later samples need, and transforms them again.
class OverlapAdd final : public Operation {
 public:
  explicit OverlapAdd(const FftOptions& options)
      : options_{options},
        weights_{weights_of(options.window, options.size)},
        padding_{options.center ? options.size / 2 : 0} {
    options_.window = FftWindow::kNone;  // It weights the result, rather than the spectrum.
    check_overlap();
  }

  Plan plan(const Layout& input) override {
    const std::size_t size = options_.size;
    const std::size_t hop = options_.hop;
    Shape dims = input.media == Media::kTensor ? input.shape : Shape{};
    const std::size_t bins = dims.empty() ? 0 : dims.back();
    shape_ = choose_shape(options_, size, bins, input.is_complex());
    if (bins != shape_.samples_in()) {
      throw InputError{"overlap=true with size=" + std::to_string(size) + " needs spectra of " +
                       std::to_string(size) + " bins, or of " + std::to_string(size / 2 + 1) +
                       " complex ones without shift, but gets each " + input.name + "."};
    }
    dims.pop_back();
    cadence_ = {.out = hop,
                .history = (size - padding_ - 1) / hop,
                .lookahead = static_cast<std::int64_t>(parts_of(padding_, hop)),
                .tail = static_cast<std::int64_t>(size - hop - 2 * padding_)};
    return {.output = Layout::dense(shape_.type_out(), dims), .cadence = cadence_};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    transformer_.reset();
    transformer_ = std::make_unique<Transformer>(setup, shape_, options_);
    frame_space_ = Workspace{setup.device};
    weight_space_ = Workspace{setup.device};
    device_weights_ = weight_space_.fill(setup.stream, weights_);
    load_jobs<Overlapping>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.out.count == 0) return;
    const std::size_t hop = options_.hop;
    const std::size_t channels = chunk.out.channels;
    const std::size_t bins = shape_.samples_in();
    // These count the items of the run.
    const std::uint64_t start = chunk.earlier + chunk.start;
    const Interval frames = Interval{excess(start, cadence_.history),
                                     start + parts_of(chunk.out.count, hop) + cadence_.lookahead}
                                .within({0, chunk.earlier + chunk.in.count});
    const int parts = shape_.parts_out();
    const Floats samples{
        frame_space_.reserve<float>(stream, frames.size() * channels * shape_.size * parts), parts};
    const auto first =
        static_cast<std::int64_t>((frames.first - chunk.earlier) * chunk.in.channels);
    transformer_->run(stream, Frames{chunk.in.flattened(), first, bins}, frames.size() * channels,
                      samples.data);
    for_each(stream, chunk.out.count * channels,
             Overlapping{.from = samples,
                         .frames = frames.size(),
                         .channels = Divisor{channels},
                         .size = shape_.size,
                         .hop = Divisor{hop},
                         .first = (start - frames.first) * hop + padding_,
                         .weights = device_weights_,
                         .to = {chunk.out.as<float>(), parts}});
  }

 private:
  void check_overlap() const {
    const std::size_t hop = options_.hop;
    std::vector<float> envelope(std::min(hop, options_.size + 1));
    for (std::size_t k = 0; k < weights_.size(); ++k)
      add_product(envelope[k % hop], weights_[k], weights_[k]);
    if (std::ranges::min(envelope) >= Overlapping::kLeastEnvelope) return;
    throw UserError{"hop=" + std::to_string(hop) +
                    " leaves samples that no window of size=" + std::to_string(options_.size) +
                    " covers, so overlap=true cannot restore them. Give it the hop of the forward "
                    "transform, which must be lower."};
  }

  FftOptions options_;
  std::vector<float> weights_;
  std::size_t padding_;  // Samples of the first frame that lie before the output.
  TransformShape shape_;
  Cadence cadence_;
  std::unique_ptr<Transformer> transformer_;
  Workspace frame_space_;
  Workspace weight_space_;
  const float* device_weights_ = nullptr;
};

}  // namespace

std::unique_ptr<Operation> make_overlap_add(const FftOptions& options) {
  return std::make_unique<OverlapAdd>(options);
}

}  // namespace cudachunk::kernels

// A transform along several axes is one along each in turn. Batches of those round alike however
// many there are, which cuFFT does not promise of its own transforms of several axes.

#include <algorithm>

#include "kernels/operations/common/axes.hpp"
#include "kernels/operations/common/rearrange.hpp"
#include "kernels/operations/fft/transformer.hpp"

namespace cudachunk::kernels {
namespace {

constexpr std::size_t kMostTransformedAxes = 3;
constexpr std::size_t kMostLength = std::size_t{1} << 24;

class FftAxes final : public Operation {
 public:
  FftAxes(const FftOptions& options, std::vector<std::int64_t> axes, bool has_size)
      : options_{options}, axes_{std::move(axes)}, has_size_{has_size} {}

  Plan plan(const Layout& input) override {
    const Layout item = array_of(input);
    passes_.clear();
    for (const std::size_t axis : find_axes("axes", axes_, item)) {
      if (axis == 0) {
        throw UserError{
            "axes names axis 0, which is time. The item's axes count from 1; to transform along "
            "time, leave axes unset."};
      }
      const std::size_t length = item.shape[axis - 1];
      if (length > kMostLength) {
        throw InputError{"Axis " + std::to_string(axis) + " is " + std::to_string(length) +
                         " long; the limit is " + std::to_string(kMostLength) + "."};
      }
      const bool is_last = passes_.size() + 1 == axes_.size();
      const bool is_sized = is_last && has_size_;
      const TransformShape shape =
          choose_shape(options_, length, is_sized ? length : 0, item.is_complex() || !is_last);
      if (is_sized && shape.size != options_.size) {
        throw InputError{"size=" + std::to_string(options_.size) + " does not suit axis " +
                         std::to_string(axis) + ", whose length is " + std::to_string(length) +
                         ". With axes, size neither pads nor cuts: it is the real length for the "
                         "inverse of size/2+1 complex bins."};
      }
      passes_.push_back({axis - 1, shape});
    }
    // The axis that is named last may be halved, which is the first step out and the last back.
    if (!options_.inverse) std::ranges::reverse(passes_);
    Shape shape = item.shape;
    for (const Pass& pass : passes_) shape[pass.axis] = pass.shape.samples_out();
    return {.output = Layout::dense(passes_.back().shape.type_out(), shape),
            .packed_inputs = {item}};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    transformers_.clear();
    for (const Pass& pass : passes_) transformers_.emplace_back(setup, pass.shape, options_);
    turned_ = Workspace{setup.device};
    between_ = Workspace{setup.device};
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    Shape shape = chunk.in.layout->shape;
    Items from = chunk.in;
    for (std::size_t n = 0; n < passes_.size(); ++n) {
      // To the transformer, the axis is time, and the axes after it are channels.
      const auto [axis, transform] = passes_[n];
      const std::size_t frames = chunk.in.count * product_of(std::span{shape}.first(axis));
      const std::size_t channels = product_of(std::span{shape}.subspan(axis + 1));
      const std::size_t sample = from.encoding.sample_bytes();
      from = {from.data, from.encoding, frames * shape[axis], channels, channels * sample, sample};
      const std::size_t bins = shape[axis] = transform.samples_out();
      const auto bytes = static_cast<std::int64_t>(info(transform.type_out()).bytes);
      const std::size_t size = frames * channels * bins * bytes;
      auto* turned = turned_.reserve<std::uint8_t>(stream, size);
      transformers_[n].run(stream, {from}, 0, transform.samples_in(), frames,
                           reinterpret_cast<float*>(turned));

      from.encoding = encoding_of(transform.type_out());
      from.data =
          n + 1 == passes_.size() ? chunk.out.data : between_.reserve<std::uint8_t>(stream, size);
      const auto row = static_cast<std::int64_t>(bins) * bytes;
      rearrange(
          stream, turned,
          {{frames, static_cast<std::int64_t>(channels) * row}, {bins, bytes}, {channels, row}},
          bytes, from.data);
    }
  }

 private:
  struct Pass {
    std::size_t axis;  // Of the item.
    TransformShape shape;
  };

  FftOptions options_;
  std::vector<std::int64_t> axes_;
  bool has_size_;
  std::vector<Pass> passes_;
  std::vector<Transformer> transformers_;
  Workspace turned_;   // A pass's results, with its axis last.
  Workspace between_;  // The same, with the axis back in its place.
};

}  // namespace

std::unique_ptr<Operation> make_fft(const FftOptions& options, std::vector<std::int64_t> axes,
                                    bool has_size) {
  if (axes.empty() || axes.size() > kMostTransformedAxes) {
    throw UserError{"axes names " + std::to_string(axes.size()) + " axes. Give it 1 to " +
                    std::to_string(kMostTransformedAxes) + "."};
  }
  if (options.hop != options.size)
    throw UserError{"hop is for transforms along time, and cannot apply with axes."};
  return std::make_unique<FftAxes>(options, std::move(axes), has_size);
}

}  // namespace cudachunk::kernels

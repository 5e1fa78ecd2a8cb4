#include <utility>

#include "kernels/operations/fft/transformer.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

class Fft final : public Operation {
 public:
  explicit Fft(const FftOptions& options) : options_{options} {}

  Plan plan(const Layout& input) override {
    const std::size_t size = options_.size;
    const std::size_t hop = options_.hop;
    Shape dims = input.tensor_shape();
    const std::size_t last = dims.empty() || input.media != Media::kTensor ? 0 : dims.back();
    shape_ = choose_shape(options_, size, last, input.is_complex());
    per_item_ = last == shape_.samples_in();
    if (per_item_ && hop != size) {
      throw UserError{"hop=" + std::to_string(hop) + " cannot apply, because each " + input.name +
                      " holds whole transforms. Leave hop unset, or leave that axis out of dims."};
    }
    if (per_item_) dims.pop_back();
    dims.push_back(shape_.samples_out());
    log_info(per_item_ ? "Transforming each item's last axis, because its length fits size"
                       : "Transforming along time, because no last axis fits size");
    const Cadence along_time{.in = hop, .lookahead = static_cast<std::int64_t>(size - hop)};
    return {.output = Layout::dense(shape_.type_out(), dims),
            .cadence = per_item_ ? Cadence{} : along_time,
            .whole_group = "transform of size=" + std::to_string(size)};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    transformer_.reset();
    transformer_ = std::make_unique<Transformer>(setup, shape_, options_);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    auto* out = chunk.out.as<float>();
    if (per_item_) {
      Window samples = chunk.in;
      samples.count *= std::exchange(samples.channels, 1);
      samples.item_stride = samples.channel_stride;
      const std::size_t length = shape_.samples_in();
      transformer_->run(stream, samples, 0, length, samples.count / length, out);
    } else if (chunk.out.count != 0) {
      transformer_->run(stream, chunk.in, chunk.start, options_.hop, chunk.out.count, out);
    }
  }

 private:
  FftOptions options_;
  bool per_item_ = false;  // Each item holds the whole input of its transforms.
  TransformShape shape_;
  std::unique_ptr<Transformer> transformer_;
};

}  // namespace

std::unique_ptr<Operation> make_fft(const FftOptions& options) {
  return std::make_unique<Fft>(options);
}

}  // namespace cudachunk::kernels

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/fft/transformer.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

class Fft final : public Operation {
 public:
  Fft(const FftOptions& options, std::optional<Taps> taps)
      : options_{options}, taps_{std::move(taps)} {}

  Plan plan(const Layout& input) override {
    const std::size_t size = options_.size;
    if (taps_) taps_->fit(input);
    length_ = taps_ ? taps_->length() : size;
    Shape dims = input.tensor_shape();
    const bool needs_time = taps_ || options_.center || input.media != Media::kTensor;
    const std::size_t last = dims.empty() || needs_time ? 0 : dims.back();
    shape_ =
        choose_shape(options_, size, last, input.is_complex() || (taps_ && taps_->parts() == 2));
    per_item_ = last == shape_.samples_in();
    if (per_item_ && options_.hop != size) refuse_hop(input);
    if (per_item_) dims.pop_back();
    log_info(per_item_ ? "Transforming each item's last axis, because its length fits size"
                       : "Transforming along time");
    // Items that hold one transform each are taken to follow each other without a gap.
    double rate = input.rate;
    if (per_item_) rate *= dims.empty() ? static_cast<double>(size) : 0;
    dims.push_back(shape_.samples_out());
    Plan plan{.output = Layout::dense(shape_.type_out(), dims),
              .cadence = per_item_ ? Cadence{} : along_time()};
    if (!options_.inverse) plan.output.spectrum = {size, rate};
    if (!options_.center) {
      plan.whole_group = taps_ ? "transform of " + std::to_string(length_) + " taps"
                               : "transform of size=" + std::to_string(size);
    }
    return plan;
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    transformer_.reset();
    transformer_ = std::make_unique<Transformer>(setup, shape_, options_);
    if (!taps_) return;
    tap_space_ = Workspace{setup.device};
    device_taps_ = tap_space_.fill(setup.stream, taps_->array(), taps_->parts(), 1);
    load_jobs<Folding<float>, Folding<Pair>>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    auto* out = chunk.out.as<float>();
    if (chunk.out.count == 0) return;
    if (per_item_) {
      const Window samples = chunk.in.flattened();
      const std::size_t length = shape_.samples_in();
      transformer_->run(stream, samples, 0, length, samples.count / length, out);
    } else if (taps_) {
      taps_->parts() == 2 ? fold<Pair>(stream, chunk, *taps_) : fold<float>(stream, chunk, *taps_);
    } else if (options_.center) {
      transformer_->run(stream, frames_of(chunk), chunk.out.count, out);
    } else {
      transformer_->run(stream, chunk.in, chunk.start, options_.hop, chunk.out.count, out);
    }
  }

 private:
  [[noreturn]] void refuse_hop(const Layout& input) const {
    throw UserError{
        "hop=" + std::to_string(options_.hop) + " cannot apply, because each " + input.name +
        " holds whole transforms. Leave hop unset, or " +
        (options_.inverse ? "set overlap=true to join them." : "leave that axis out of dims.")};
  }

  [[nodiscard]] std::size_t padding() const { return options_.center ? length_ / 2 : 0; }

  // Mirroring reaches one item further than the padding. With an even length, the padded run has
  // room for a last frame whose middle lies just after its end.
  [[nodiscard]] Cadence along_time() const {
    const std::size_t span = options_.center ? padding() + 1 : length_;
    return {.in = options_.hop,
            .history = options_.center ? span : 0,
            .lookahead = static_cast<std::int64_t>(span - options_.hop),
            .tail = options_.center && length_ % 2 == 0 ? 1 : 0};
  }

  // Only at the end of a run do frames reach beyond the chunk.
  [[nodiscard]] Frames frames_of(const Chunk& chunk) const {
    Frames frames{chunk.in, chunk.start - static_cast<std::int64_t>(padding()), options_.hop};
    if (options_.center && chunk.earlier + chunk.in.count > padding()) {
      frames.low = -static_cast<std::int64_t>(chunk.earlier);
      frames.high = static_cast<std::int64_t>(chunk.in.count) - 1;
    }
    return frames;
  }

  template <class Tap>
  void fold(Stream& stream, const Chunk& chunk, const Taps& taps) {
    const std::size_t size = options_.size;
    const std::size_t count = chunk.out.count * chunk.in.channels;
    const Floats folded = transformer_->room_for(stream, count);
    for_each(stream, count * size,
             Folding<Tap>{.frames = frames_of(chunk),
                          .size = Divisor{size},
                          .phase = (chunk.first + chunk.start + size - padding() % size) % size,
                          .taps = reinterpret_cast<const Tap*>(device_taps_),
                          .tap_stride = taps.stride(),
                          .length = length_,
                          .to = folded});
    transformer_->transform(stream, folded.data, count, chunk.out.as<float>());
  }

  FftOptions options_;
  std::optional<Taps> taps_;
  std::size_t length_ = 0;  // The items behind a transform along time.
  bool per_item_ = false;   // Each item holds the whole input of its transforms.
  TransformShape shape_;
  std::unique_ptr<Transformer> transformer_;
  Workspace tap_space_;
  const float* device_taps_ = nullptr;
};

}  // namespace

std::unique_ptr<Operation> make_fft(const FftOptions& options, std::optional<Taps> taps) {
  return std::make_unique<Fft>(options, std::move(taps));
}

}  // namespace cudachunk::kernels

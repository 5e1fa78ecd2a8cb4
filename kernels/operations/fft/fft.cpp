#include "kernels/operations/fft/fft.hpp"

#include <bit>
#include <numbers>
#include <utility>

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/gathering.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/fft/framing.hpp"
#include "kernels/operations/fft/transforms.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

using Kind = TransformShape::Kind;

double weight(FftWindow window, double angle) {
  switch (window) {
    case FftWindow::kHann:
      return 0.5 - 0.5 * std::cos(angle);
    case FftWindow::kHamming:
      return 0.54 - 0.46 * std::cos(angle);
    case FftWindow::kBlackman:
      return 0.42 - 0.5 * std::cos(angle) + 0.08 * std::cos(2 * angle);
    default:
      return 1;
  }
}

std::vector<float> weights_of(const FftOptions& options) {
  const auto size = static_cast<double>(options.size);
  std::vector<float> weights(options.size);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / size;
    weights[k] = static_cast<float>(weight(options.window, angle) / (options.inverse ? size : 1));
  }
  return weights;
}

// For some sizes cuFFT packs two real transforms into a complex one, so that each result depends
// on its neighbour. For powers of two it does not; the others are computed as complex ones.
TransformShape computed_as(TransformShape shape) {
  if (!std::has_single_bit(shape.size))
    shape.kind = shape.is_inverse() ? Kind::kInverse : Kind::kForward;
  return shape;
}

class Fft final : public Operation {
 public:
  explicit Fft(const FftOptions& options) : options_{options} {}

  Plan plan(const Layout& input) override {
    const auto [size, hop, window, inverse] = options_;
    Shape dims = input.tensor_shape();
    const std::size_t last = dims.empty() || input.media != Media::kTensor ? 0 : dims.back();
    const bool halves = inverse && input.is_complex() && last != size && last == size / 2 + 1;
    per_item_ = last == size || halves;
    if (per_item_ && hop != size) {
      throw UserError{"hop=" + std::to_string(hop) + " cannot apply, because each " + input.name +
                      " holds whole transforms. Leave hop unset, or leave that axis out of dims."};
    }
    if (halves && window != FftWindow::kNone) {
      throw UserError{
          "A window does not fit half a spectrum. Leave window unset, and weight the result with "
          "cudachunkmap."};
    }
    shape_ = {input.is_complex() ? Kind::kForward : Kind::kFromReal, size};
    if (inverse) shape_.kind = halves ? Kind::kToReal : Kind::kInverse;
    if (per_item_) dims.pop_back();
    dims.push_back(shape_.samples_out());
    log_info(per_item_ ? "Transforming each item's last axis, because its length fits size"
                       : "Transforming along time, because no last axis fits size");
    const Cadence along_time{.in = hop, .lookahead = static_cast<std::int64_t>(size - hop)};
    return {.output = Layout::dense(halves ? SampleType::kFloat32 : SampleType::kComplex64, dims),
            .cadence = per_item_ ? Cadence{} : along_time,
            .whole_group = "transform of size=" + std::to_string(size)};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    transforms_.reset();
    for (Workspace* space : {&weight_space_, &frames_, &whole_}) *space = Workspace{setup.device};
    computed_ = computed_as(shape_);
    transforms_ = setup.device->backend() == Backend::kCuda
                      ? make_cufft_transforms(computed_, setup.device, setup.stream)
                      : make_host_transforms(computed_);
    weights_ = weight_space_.fill(setup.stream, weights_of(options_));
    load_jobs<Gathering, Framing>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    auto* out = chunk.out.as<float>();
    if (per_item_) {
      Window samples = chunk.in;
      samples.count *= std::exchange(samples.channels, 1);
      samples.item_stride = samples.channel_stride;
      const std::size_t length = shape_.samples_in();
      transform(stream, samples, 0, length, samples.count / length, out);
    } else if (chunk.out.count != 0) {
      transform(stream, chunk.in, chunk.start, options_.hop, chunk.out.count, out);
    }
  }

 private:
  void transform(Stream& stream, const Window& from, std::int64_t first, std::size_t hop,
                 std::size_t frames, float* out) {
    const std::size_t count = frames * from.channels;
    const float* in = from.as<float>();
    const bool as_asked = computed_.kind == shape_.kind;
    const bool as_it_lies = as_asked && first == 0 && hop == shape_.size && from.channels == 1 &&
                            options_.window == FftWindow::kNone && !options_.inverse &&
                            from.is_plain(Transforms::kAlignment);
    if (!as_it_lies) {
      const std::size_t samples = count * computed_.samples_in();
      auto* framed = frames_.reserve<float>(stream, samples * computed_.parts_in());
      for_each(stream, samples,
               Framing{from, first, hop, computed_.samples_in(),
                       shape_.parts_out() == 1 ? shape_.size : 0, weights_, framed,
                       computed_.parts_in()});
      in = framed;
    }
    if (as_asked) {
      transforms_->run(stream, in, out, count);
      return;
    }
    auto* whole = whole_.reserve<float>(stream, 2 * count * shape_.size);
    transforms_->run(stream, in, whole, count);
    const Items wanted{.data = reinterpret_cast<std::uint8_t*>(whole),
                       .encoding = {.parts = 2},
                       .count = count,
                       .channels = shape_.samples_out(),
                       .item_stride = 2 * sizeof(float) * shape_.size,
                       .channel_stride = 2 * sizeof(float)};
    for_each(stream, count * wanted.channels, Gathering{{wanted}, 0, out, shape_.parts_out()});
  }

  FftOptions options_;
  bool per_item_ = false;  // Each item holds the whole input of its transforms.
  TransformShape shape_;
  TransformShape computed_;
  std::unique_ptr<Transforms> transforms_;
  Workspace weight_space_;
  const float* weights_ = nullptr;
  Workspace frames_;
  Workspace whole_;  // Complex results, of which only a part is wanted.
};

}  // namespace

std::unique_ptr<Operation> make_fft(const FftOptions& options) {
  return std::make_unique<Fft>(options);
}

}  // namespace cudachunk::kernels

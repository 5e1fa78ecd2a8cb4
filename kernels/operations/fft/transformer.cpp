#include "kernels/operations/fft/transformer.hpp"

#include <bit>
#include <numbers>

#include "kernels/operations/common/for_each.hpp"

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

// For some sizes cuFFT packs two real transforms into a complex one, so that each result depends
// on its neighbour. For powers of two it does not; the others are computed as complex ones.
TransformShape computed_as(TransformShape shape) {
  if (!std::has_single_bit(shape.size) || shape.size == 1)
    shape.kind = shape.is_inverse() ? Kind::kInverse : Kind::kForward;
  return shape;
}

}  // namespace

std::vector<float> weights_of(FftWindow window, std::size_t size, double divisor) {
  std::vector<float> weights(size);
  for (std::size_t k = 0; k < size; ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size);
    weights[k] = static_cast<float>((size == 1 ? 1 : weight(window, angle)) / divisor);
  }
  return weights;
}

TransformShape choose_shape(const FftOptions& options, std::size_t size, std::size_t last,
                            bool complex) {
  // Half a spectrum has no middle to shift to.
  if (!options.inverse) return {complex || options.shift ? Kind::kForward : Kind::kFromReal, size};
  if (!complex || options.shift || last == options.size || last != options.size / 2 + 1)
    return {Kind::kInverse, size};
  if (options.window != FftWindow::kNone) {
    throw UserError{
        "A window does not fit half a spectrum. Leave window unset, and weight the result with "
        "cudachunkmap."};
  }
  return {Kind::kToReal, options.size};
}

Transformer::Transformer(const Setup& setup, TransformShape shape, const FftOptions& options)
    : shape_{shape},
      computed_{computed_as(shape)},
      is_weighted_{options.window != FftWindow::kNone || shape.is_inverse()},
      shift_{options.shift},
      transforms_{setup.device->backend() == Backend::kCuda
                      ? make_cufft_transforms(computed_, setup.device, setup.stream)
                      : make_host_transforms(computed_)},
      weight_space_{setup.device},
      weights_{weight_space_.fill(
          setup.stream, weights_of(options.window, shape.size,
                                   shape.is_inverse() ? static_cast<double>(shape.size) : 1))},
      frames_{setup.device},
      whole_{setup.device} {
  load_jobs<Framing, Delivering>(setup.stream);
}

void Transformer::run(Stream& stream, const Window& from, std::int64_t first, std::size_t hop,
                      std::size_t frames, float* out) {
  const bool as_it_lies = computed_.kind == shape_.kind && first == 0 && hop == shape_.size &&
                          from.channels == 1 && !is_weighted_ &&
                          from.encoding.parts == computed_.parts_in() &&
                          from.is_plain(Transforms::kAlignment);
  as_it_lies ? transform(stream, from.as<float>(), frames, out)
             : run(stream, {from, first, hop}, frames, out);
}

void Transformer::run(Stream& stream, const Frames& from, std::size_t frames, float* out) {
  const std::size_t count = frames * from.channels.value();
  const std::size_t size = shape_.size;
  const Floats framed = room_for(stream, count);
  for_each(stream, count * computed_.samples_in(),
           Framing{from, Divisor{computed_.samples_in()}, shape_.parts_out() == 1 ? size : 0,
                   shift_ && shape_.is_inverse() ? size / 2 : 0, weights_, framed});
  transform(stream, framed.data, count, out);
}

Floats Transformer::room_for(Stream& stream, std::size_t count) {
  const int parts = computed_.parts_in();
  return {frames_.reserve<float>(stream, count * computed_.samples_in() * parts), parts};
}

void Transformer::transform(Stream& stream, const float* in, std::size_t count, float* out) {
  const std::size_t size = shape_.size;
  const std::size_t roll = shift_ && !shape_.is_inverse() ? (size + 1) / 2 : 0;
  if (computed_.kind == shape_.kind && roll == 0) {
    transforms_->run(stream, in, out, count);
    return;
  }
  auto* whole = whole_.reserve<Pair>(stream, count * size);
  transforms_->run(stream, in, reinterpret_cast<float*>(whole), count);
  for_each(stream, count * shape_.samples_out(),
           Delivering{whole, size, roll, Divisor{shape_.samples_out()}, {out, shape_.parts_out()}});
}

}  // namespace cudachunk::kernels

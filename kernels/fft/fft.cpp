#include "kernels/fft/fft.hpp"

#include <bit>
#include <numbers>
#include <utility>

#include "kernels/fft/framing.hpp"
#include "kernels/series/for_each.hpp"
#include "kernels/series/workspace.hpp"

namespace cudachunk::kernels {
namespace {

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

Numbers weights_of(const FftPlan& plan) {
  const auto size = static_cast<double>(plan.shape.size);
  Numbers weights(plan.shape.size);
  for (std::size_t k = 0; k < weights.size(); ++k) {
    weights[k] = weight(plan.window, 2 * std::numbers::pi * static_cast<double>(k) / size) /
                 (plan.shape.is_inverse() ? size : 1);
  }
  return weights;
}

// For some sizes cuFFT packs two real transforms into a complex one, so that each result depends
// on its neighbour. For powers of two it does not; the others are computed as complex ones.
TransformShape computed_as(TransformShape shape) {
  using Kind = TransformShape::Kind;
  if (!std::has_single_bit(shape.size))
    shape.kind = shape.is_inverse() ? Kind::kInverse : Kind::kForward;
  return shape;
}

class Fft final : public SeriesOperation {
 public:
  Fft(const FftPlan& plan, const std::shared_ptr<Device>& device, Stream& stream)
      : plan_{plan},
        computed_{computed_as(plan.shape)},
        transforms_{device->backend() == Backend::kCuda
                        ? make_cufft_transforms(computed_, device, stream)
                        : make_host_transforms(computed_)},
        weight_space_{device},
        weights_{weight_space_.fill(stream, weights_of(plan), 1)},
        frames_{device},
        whole_{device},
        history_{device} {
    load_jobs<Gathering, Framing>(stream);
  }

  void take(Stream& stream, const Series& in, std::uint64_t earlier, std::byte* out,
            std::size_t outputs) override {
    if (plan_.hop == 0) {
      Series samples = in;
      samples.items *= std::exchange(samples.channels, 1);
      samples.item_stride = in.channel_stride;
      const std::size_t length = plan_.shape.samples_in();
      transform(stream, {samples}, 0, length, samples.items / length, out);
      return;
    }
    if (earlier == 0) history_.clear();
    const std::uint64_t start =
        Cadence{plan_.hop, plan_.shape.size}.outputs_of(earlier) * plan_.hop;
    if (outputs != 0)
      transform(stream, history_.before(in), static_cast<std::int64_t>(start - earlier), plan_.hop,
                outputs, out);
    const std::uint64_t next = start + outputs * plan_.hop;
    const std::uint64_t end = earlier + in.items;
    history_.keep(stream, in, end > next ? end - next : 0);
  }

 private:
  void transform(Stream& stream, const Window& from, std::int64_t first, std::size_t hop,
                 std::size_t frames, std::byte* out) {
    const TransformShape& shape = plan_.shape;
    const std::size_t count = frames * from.now.channels;
    const auto* in = reinterpret_cast<const float*>(from.now.data);
    const bool as_asked = computed_.kind == shape.kind;
    const bool as_it_lies = as_asked && first == 0 && hop == shape.size && from.now.channels == 1 &&
                            plan_.window == FftWindow::kNone && !shape.is_inverse() &&
                            from.now.is_plain(Transforms::kAlignment);
    if (!as_it_lies) {
      const std::size_t samples = count * computed_.samples_in();
      auto* framed = frames_.reserve<float>(stream, samples * computed_.parts_in());
      for_each(
          stream, samples,
          Framing{from, first, hop, computed_.samples_in(), shape.parts_out() == 1 ? shape.size : 0,
                  weights_, framed, computed_.parts_in()});
      in = framed;
    }
    auto* results = reinterpret_cast<float*>(out);
    if (as_asked) {
      transforms_->run(stream, in, results, count);
      return;
    }
    auto* whole = whole_.reserve<float>(stream, 2 * count * shape.size);
    transforms_->run(stream, in, whole, count);
    const Series wanted{reinterpret_cast<const std::uint8_t*>(whole),
                        {.parts = 2},
                        count,
                        shape.samples_out(),
                        2 * sizeof(float) * shape.size,
                        2 * sizeof(float)};
    for_each(stream, count * wanted.channels, Gathering{{wanted}, 0, results, shape.parts_out()});
  }

  FftPlan plan_;
  TransformShape computed_;
  std::unique_ptr<Transforms> transforms_;
  Workspace weight_space_;
  const float* weights_;
  Workspace frames_;
  Workspace whole_;  // Complex results, of which only a part is wanted.
  History history_;
};

}  // namespace

std::unique_ptr<SeriesOperation> make_fft(const FftPlan& plan,
                                          const std::shared_ptr<Device>& device, Stream& stream) {
  return std::make_unique<Fft>(plan, device, stream);
}

}  // namespace cudachunk::kernels

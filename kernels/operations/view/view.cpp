#include "kernels/operations/view/view.hpp"

#include <numeric>
#include <utility>

#include "kernels/operations/common/axes.hpp"
#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/rearrange.hpp"
#include "kernels/operations/common/workspace.hpp"
#include "kernels/operations/view/widening.hpp"

namespace cudachunk::kernels {
namespace {

// Whether the selection still has rows and columns, and all components in their places.
bool is_picture(const Selection& picked, const Layout& frame) {
  if (picked.axes.size() != frame.shape.size()) return false;
  const std::size_t rows = frame.row_axis();
  for (std::size_t axis = 0; axis < picked.axes.size(); ++axis) {
    const auto origin = static_cast<std::size_t>(picked.origins[axis]);
    const bool kept = axis == rows || axis == rows + 1
                          ? origin == rows || origin == rows + 1
                          : origin == axis && picked.axes[axis].extent == frame.shape[axis] &&
                                picked.axes[axis].stride > 0;
    if (!kept) return false;
  }
  return true;
}

// The type that holds the samples of audio or video that no tensor stores alike.
SampleType type_for(const Layout& item) {
  if (item.media == Media::kVideo) return SampleType::kUint16;
  if (item.encoding.is_integer())
    return item.encoding.bytes == 2 ? SampleType::kInt16 : SampleType::kInt32;
  return item.encoding.bytes == 4 ? SampleType::kFloat32 : SampleType::kFloat64;
}

class View final : public Operation {
 public:
  explicit View(ViewOptions options) : options_{std::move(options)} {}

  Plan plan(const Layout& input) override {
    const Layout item = array_of(input);
    picked_ = Selection::of(options_.index, item);
    picked_.transpose(options_.transpose);
    samples_ = product_of(picked_.shape());
    Plan plan{.output = output_of(item), .packed_inputs = {item}, .slice = picked_.time};

    const std::uint64_t step = picked_.step;
    const std::size_t common = std::gcd(samples_, plan.output.samples());
    plan.cadence = {.in = Cadence::scaled(plan.output.samples() / common, step, 1),
                    .out = samples_ / common,
                    .lookahead = 1 - static_cast<std::int64_t>(step),
                    .step = step};
    if (plan.cadence.in == kEndless)
      throw UserError{"The step of index and the size of reshape are beyond any stream."};
    plan.whole_group = "item of shape " + to_string(plan.output.shape);
    widens_ = !item.type && plan.output.media == Media::kTensor;
    plan.same_bytes = step == 1 && !widens_ && keeps_order(item);
    return plan;
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    space_ = Workspace{setup.device};
    load_jobs<Widening>(setup.stream);
  }

  // The outputs are a stretch of the picked samples, which may begin and end inside an item.
  void enqueue(Stream& stream, const Chunk& chunk) override {
    if (chunk.out.count == 0) return;
    const std::size_t bytes = chunk.in.encoding.sample_bytes();
    const std::size_t skipped = chunk.given % samples_ * (chunk.out.channels % samples_) % samples_;
    const std::size_t wanted = chunk.out.count * chunk.out.channels;
    const std::size_t count = parts_of(skipped + wanted, samples_);
    if (!widens_ && count * samples_ == wanted) {
      pick(stream, chunk, count, chunk.out.data);
      return;
    }
    auto* all = space_.reserve<std::uint8_t>(stream, count * samples_ * bytes);
    pick(stream, chunk, count, all);
    if (widens_) {
      for_each(
          stream, wanted,
          Widening{all + skipped * bytes, chunk.in.encoding, chunk.out.data, chunk.out.encoding});
    } else {
      rearrange(stream, all + skipped * bytes, {}, wanted * bytes, chunk.out.data);
    }
  }

 private:
  [[nodiscard]] bool keeps_media(const Layout& item) const {
    if (options_.reshape) return false;
    if (item.media == Media::kVideo) return is_picture(picked_, item);
    return picked_.axes.size() <= item.shape.size() &&
           std::ranges::count(picked_.origins, Selection::kNew) == 0 &&
           static_cast<std::uint64_t>(item.rate) % picked_.step == 0;
  }

  [[nodiscard]] bool keeps_last_axis(const Layout& item, const Shape& output) const {
    return !item.shape.empty() && !output.empty() && output.back() == item.shape.back() &&
           !picked_.axes.empty() && picked_.axes.back().extent == item.shape.back() &&
           std::cmp_equal(picked_.axes.back().stride, item.strides.back());
  }

  [[nodiscard]] Layout output_of(const Layout& item) const {
    const Shape shape =
        options_.reshape ? reshaped(picked_.shape(), *options_.reshape) : picked_.shape();
    Layout output = Layout::dense(item.type.value_or(type_for(item)), shape);
    if (item.media != Media::kTensor && keeps_media(item)) {
      output.media = item.media;
      output.encoding = item.encoding;
    }
    if (keeps_last_axis(item, shape)) output.spectrum = item.spectrum;
    return output;
  }

  [[nodiscard]] bool keeps_order(const Layout& item) const {
    Axes axes = picked_.axes;
    axes.insert(axes.begin(), {2, static_cast<std::int64_t>(item.bytes)});
    axes.push_back({item.encoding.sample_bytes(), 1});
    axes = merged(axes);
    return axes.size() == 1 && axes.front().stride == 1;
  }

  // Of `count` items, the first of which is the chunk's `start`.
  void pick(Stream& stream, const Chunk& chunk, std::size_t count, std::uint8_t* to) const {
    const std::size_t bytes = chunk.in.encoding.sample_bytes();
    const auto from = [&](const Items& items, std::size_t first, std::size_t length) {
      if (length == 0) return;
      Axes axes = picked_.axes;
      axes.insert(axes.begin(),
                  {length, static_cast<std::int64_t>(items.item_stride * picked_.step)});
      rearrange(stream, items.at(first, 0) + picked_.offset, std::move(axes), bytes, to);
      to += length * samples_ * bytes;
    };
    const std::size_t held =
        chunk.start < 0 ? std::min(parts_of(-chunk.start, picked_.step), count) : 0;
    from(chunk.in.held_items(), chunk.in.held_count + chunk.start, held);
    from(chunk.in, chunk.start + held * picked_.step, count - held);
  }

  ViewOptions options_;
  Selection picked_;
  std::size_t samples_ = 1;  // Picked from one item.
  bool widens_ = false;
  Workspace space_;
};

}  // namespace

std::unique_ptr<Operation> make_view(ViewOptions options) {
  return std::make_unique<View>(std::move(options));
}

}  // namespace cudachunk::kernels

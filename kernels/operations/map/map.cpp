#include "kernels/operations/map/map.hpp"

#include <algorithm>

#include "kernels/expression/fractions.hpp"
#include "kernels/operations/common/axes.hpp"
#include "kernels/operations/map/regions.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

using expression::Op;

// float32 holds every value of 16 bits, and its own.
bool needs_float64(const Encoding& encoding) {
  return encoding.bytes > (encoding.kind == Encoding::Kind::kFloat ? 4 : 2);
}

// Masks and dark frames are often whole numbers in a float type. A huge array is not read again.
bool is_whole(const npy::Array& array) {
  constexpr std::size_t kMostRead = std::size_t{1} << 24;
  return array.has_integers() ||
         (array.count() <= kMostRead &&
          std::ranges::none_of(array.values<float>(), [](float x) { return x > std::floor(x); }));
}

[[noreturn]] void refuse_shape(const NamedArray& named, const Layout& item) {
  const std::string text = "The array '" + named.name + "' has the shape " +
                           to_string(named.array.shape()) + ", which does not broadcast to one " +
                           item.name;
  if (!item.has_shape())
    throw InputError{text +
                     ": subsampled video has no shape. Convert it to RGB, Y444 or gray first."};
  throw InputError{text + ", of shape " + to_string(item.shape) +
                   (item.shape.empty() ? ". Set dims on cudaupload." : ".")};
}

// NumPy's rule, for the items of the inputs so far and those of the input `name`.
Shape broadcast_shape(Shape all, const Shape& own, const std::string& name) {
  const Shape before = all;
  if (own.size() > all.size()) all.insert(all.begin(), own.size() - all.size(), 1);
  for (auto extent = all.end() - std::ssize(own); const std::size_t other : own) {
    if (*extent != 1 && other != 1 && *extent != other) {
      throw InputError{"The inputs do not line up: the items of " + name + " have the shape " +
                       to_string(own) + ", which does not broadcast with " + to_string(before) +
                       ". Items need one shape, or shapes that NumPy would broadcast."};
    }
    *extent = std::max(*extent, other);
    ++extent;
  }
  return all;
}

}  // namespace

Map::Map(MapOptions options) : options_{std::move(options)}, uploaded_(options_.arrays.size()) {
  for (const std::string& name : options_.inputs) scope_.inputs.push_back({name});
  for (const auto& [name, array] : options_.arrays)
    scope_.arrays.push_back({name, array.is_complex()});
  for (const std::string& name : options_.param_names) scope_.params.push_back({name});
  check_names(options_.tree, scope_);
}

Plan Map::plan(const Layout& input) {
  scope_.rate = input.rate;
  plan_.inputs = {input.encoding};
  for (const OtherInput& other : others_) plan_.inputs.push_back(other.layout.encoding);
  plan_.stencil.reset();
  // The frames of two batches pair sample by sample, however many each has.
  const auto broadcasts = [&](const OtherInput& other) {
    return other.pairs_by_item && !(input.batched && other.layout.batched &&
                                    input.array_item().shape == other.layout.array_item().shape);
  };
  if (options_.needs_arrays || uses_axes(options_.tree) || std::ranges::any_of(others_, broadcasts))
    return plan_stencil(input);

  const auto type = plan_program(input);
  plan_.contiguous =
      input.media != Media::kVideo && !input.planar &&
      std::ranges::none_of(others_, [](const OtherInput& other) { return other.layout.planar; });
  return {.output = type ? input.with_type(*type) : input, .keeps_buffers = true, .in_place = true};
}

Plan Map::plan_stencil(const Layout& input) {
  const Layout first = array_of(input);
  std::vector<Layout> inputs{first};
  for (const auto& [layout, pairs_by_item] : others_) {
    Layout in_first_items{.encoding = layout.encoding, .shape = first.shape};
    inputs.push_back(pairs_by_item ? array_of(layout) : in_first_items.packed());
  }
  Stencil& stencil = plan_.stencil.emplace(Stencil{.shape = first.shape, .edge = options_.edge});
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    stencil.inputs.push_back(inputs[n].shape);
    stencil.shape = broadcast_shape(stencil.shape, inputs[n].shape, options_.inputs.at(n));
    scope_.inputs.at(n).axes = inputs[n].shape.size() + 1;
  }
  scope_.axes = stencil.shape.size() + 1;

  // Audio may gain channels, but video that grows is no longer a picture.
  Layout item = first;
  if (stencil.shape != first.shape) {
    item = {.shape = stencil.shape,
            .media = first.media == Media::kAudio ? Media::kAudio : Media::kTensor,
            .name = "item"};
  }
  for (const Layout& plane : item.planes)
    std::ranges::copy(plane.components, std::back_inserter(stencil.components));
  if (item.planes.size() > 1) stencil.component_stride = item.planes.front().samples();
  const auto type = plan_program(item);
  stencil.find_taps(plan_.program);

  Layout output = Layout::dense(type.value_or(first.type.value_or(SampleType::kFloat32)),
                                item.shape, item.media);
  const bool keeps_media =
      item.media == Media::kVideo || (item.media == Media::kAudio && item.shape.size() <= 1);
  if (!type && keeps_media) output.encoding = first.encoding;
  output.planar = input.planar;
  output.spectrum = input.spectrum;
  const auto [least, most] = std::ranges::minmax(stencil.taps, {}, &Stencil::Tap::time);
  return {.output = output,
          .cadence = cadence_of_reach(least.time, most.time, options_.edge),
          .packed_inputs = std::move(inputs)};
}

// For outputs with the places of `item`. Returns their type, unless it is the input's.
std::optional<SampleType> Map::plan_program(const Layout& item) {
  for (std::size_t n = 0; n < plan_.inputs.size(); ++n)
    scope_.inputs.at(n).complex = plan_.inputs[n].parts == 2;
  scope_.wide = std::ranges::any_of(plan_.inputs, needs_float64);
  plan_.program = translate(options_.tree, scope_);
  const auto type = output_type();
  plan_.arrays = broadcasts_to(item);
  plan_.item = item.samples();
  plan_.channels = item.media == Media::kVideo || item.shape.empty() ? 1 : item.shape.back();
  log_info(scope_.wide ? "Computing in float64, because float32 cannot hold every input"
                       : "Computing in float32, which holds every input");
  return type;
}

// Empty for the input's.
std::optional<SampleType> Map::output_type() const {
  const bool complex = plan_.program.result.imaginary.has_value();
  const auto& type = options_.type;
  if (type && complex && encoding_of(*type).parts == 1) {
    throw UserError{std::string{"expr gives a complex value, which type="} + info(*type).name +
                    " cannot hold. Use real, imag, abs, norm or arg, or a complex type."};
  }
  if (type || complex == scope_.inputs.front().complex) return type;
  if (complex) return SampleType::kComplex64;
  return plan_.inputs.front().bytes == 8 ? SampleType::kFloat64 : SampleType::kFloat32;
}

std::vector<Broadcast> Map::broadcasts_to(const Layout& item) const {
  std::vector<Broadcast> broadcasts(options_.arrays.size());
  for (std::size_t index = 0; index < broadcasts.size(); ++index) {
    if (!plan_.program.uses(Op::kArray, index)) continue;
    const NamedArray& named = options_.arrays[index];
    const auto broadcast = Broadcast::between(named.array.shape(), item.shape);
    if (!broadcast) refuse_shape(named, item);
    broadcasts[index] = {broadcast->terms, named.array.is_complex() ? 2 : 1};
  }
  return broadcasts;
}

void Map::prepare(const Setup& setup) {
  setup.stream.finish();
  compiled_.reset();
  plan_.output = setup.output.encoding;
  if (plan_.stencil) plan_.stencil->carry = alpha_factor(setup.input, setup.output);
  const bool wide = plan_.program.wide();
  std::vector<BlockPtr> blocks;
  for (Uploaded& copy : uploaded_) {
    const std::size_t index = blocks.size();
    const bool current =
        copy.block && copy.block->placement().device == setup.device && copy.wide == wide;
    if (!current && plan_.program.uses(Op::kArray, index))
      copy = {upload(options_.arrays[index].array, wide, setup.device), wide};
    blocks.push_back(copy.block);
  }
  compiled_ = std::make_unique<CompiledMap>(plan_, std::move(blocks), *setup.device, setup.compile);
  compiled_->set_params(params_ = options_.params());
  warn_of_rounding(setup.output);
}

// Audio and video are meant to stay integers, but a tensor often is not.
void Map::warn_of_rounding(const Layout& output) {
  if (warned_ || options_.type || output.media != Media::kTensor || !output.encoding.is_integer())
    return;
  warned_ = makes_fractions(plan_.program, params_, [&](const expression::Instruction& step) {
    return step.op == Op::kInput ? plan_.inputs.at(step.source).is_integer()
                                 : is_whole(options_.arrays.at(step.source).array);
  });
  if (!warned_) return;
  const std::string kept = info(output.type.value_or(SampleType::kUint8)).name;
  warn_user("expr makes fractions, which are rounded, because the result keeps the input's type " +
            kept + ". Set type=" + (output.is_complex() ? "complex64" : "float32") +
            " to keep them, or type=" + kept + " to say that rounding is meant.");
}

void Map::enqueue(Stream& stream, const Chunk& chunk) {
  // Compared as bytes, so that -0 differs from 0.
  if (const auto& now = options_.params();
      !std::ranges::equal(std::as_bytes(std::span{now}), std::as_bytes(std::span{params_}))) {
    compiled_->set_params(params_ = now);
  }
  if (!plan_.stencil) {
    for (const Region& region : regions_of(chunk)) compiled_->launch(stream, region);
    return;
  }
  Neighbourhood items{.in = {run_items_of(chunk.in, chunk.earlier)},
                      .out = chunk.out.data,
                      .start = chunk.start,
                      .count = static_cast<std::int64_t>(chunk.out.count),
                      .first = chunk.first + chunk.start};
  std::ranges::transform(chunk.other_windows, std::begin(items.in) + 1,
                         [&](const Window& other) { return run_items_of(other, chunk.earlier); });
  compiled_->launch(stream, items);
}

}  // namespace cudachunk::kernels

#include "kernels/operations/map/map.hpp"

#include <algorithm>

#include "kernels/expression/fractions.hpp"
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

}  // namespace

Map::Map(MapOptions options) : options_{std::move(options)}, uploaded_(options_.arrays.size()) {
  for (const std::string& name : options_.inputs) scope_.inputs.push_back({name});
  for (const auto& [name, array] : options_.arrays)
    scope_.arrays.push_back({name, array.is_complex()});
  for (const std::string& name : options_.param_names) scope_.params.push_back({name});
  check_names(options_.tree, scope_);
}

Plan Map::plan(const Layout& input) {
  const bool is_video = input.media == Media::kVideo;
  plan_.inputs = {input.encoding};
  for (const Layout& other : others_) plan_.inputs.push_back(other.encoding);
  for (std::size_t n = 0; n < plan_.inputs.size(); ++n)
    scope_.inputs.at(n).complex = plan_.inputs[n].parts == 2;
  scope_.wide = std::ranges::any_of(plan_.inputs, needs_float64);
  plan_.program = translate(options_.tree, scope_);
  const auto type = output_type();
  plan_.arrays = broadcasts_to(input);
  plan_.item = input.samples();
  plan_.channels = is_video || input.shape.empty() ? 1 : input.shape.back();
  plan_.contiguous = !is_video && !input.planar && std::ranges::none_of(others_, &Layout::planar);
  log_info(scope_.wide ? "Computing in float64, because float32 cannot hold every input"
                       : "Computing in float32, which holds every input");
  return {.output = type ? input.with_type(*type) : input, .keeps_buffers = true, .in_place = true};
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
  for (const Region& region : regions_of(chunk)) compiled_->launch(stream, region);
}

}  // namespace cudachunk::kernels

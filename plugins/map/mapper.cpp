#include "plugins/map/mapper.hpp"

#include <algorithm>

#include "plugins/core/kernel_cache.hpp"
#include "plugins/core/retype.hpp"

namespace cudachunk {
namespace {

// float32 holds every value of 16 bits, and its own.
bool needs_float64(const Encoding& encoding) {
  return encoding.bytes > (encoding.kind == Encoding::Kind::kFloat ? 4 : 2);
}

}  // namespace

Mapper::Properties Mapper::properties() {
  return {
      {"expr", &Settings::expr, Mutability::kAtStart,
       "What to compute of each sample, as \"(x - dark) * k\""},
      {"params", &Settings::params, Mutability::kPlaying,
       "Named numbers, as \"k=0.5,floor_db=-90\""},
      {"arrays", &Settings::arrays, Mutability::kAtStart,
       "Named .npy files, broadcast over each item, as \"dark=dark.npy\""},
      {"type", &Settings::type, Mutability::kAtStart,
       "The output's sample type (unset = the input's, or what a complex or real result needs)"}};
}

void Mapper::start() {
  const Settings now = settings();
  if (now.expr.empty())
    throw SettingsError{"expr is not set. Give it an expression, such as \"" +
                        input_names().front() + " * 2\"."};
  tree_ = expression::parse(now.expr);
  type_ = type_setting(now.type);
  params_ = Params{now.params};
  arrays_ = Arrays{now.arrays};
  scope_ = {.arrays = arrays_.variables()};
  for (const std::string& name : input_names()) scope_.inputs.push_back({name});
  for (const std::string& name : params_.names()) scope_.params.push_back({name});
  check_names(tree_, scope_);
}

void Mapper::stop() noexcept {
  map_.reset();
  arrays_ = {};
  Transform::stop();
}

CapsPtr Mapper::transform_caps(GstPadDirection direction, GstCaps* caps) const {
  return Transform::transform_caps(direction,
                                   loosen(direction, caps, !settings().type.empty()).get());
}

// Empty for the input's.
std::optional<SampleType> Mapper::output_type(const expression::Program& program) const {
  const bool complex = program.result.imaginary.has_value();
  if (type_ && complex && encoding_of(*type_).parts == 1) {
    throw SettingsError{std::string{"expr gives a complex value, which type="} + info(*type_).name +
                        " cannot hold. Use real, imag, abs, norm or arg, or a complex type."};
  }
  if (type_ || complex == scope_.inputs.front().complex) return type_;
  return complex ? SampleType::kComplex64 : SampleType::kFloat32;
}

CapsPtr Mapper::output_for(GstCaps* caps) {
  const std::vector<Format> formats = input_formats();
  std::vector<Encoding> encodings;
  items_.clear();
  for (const Format& input : formats) {
    encodings.push_back(items_.emplace_back(item_of(input)).encoding);
    scope_.inputs.at(items_.size() - 1).complex = encodings.back().parts == 2;
  }
  scope_.wide = std::ranges::any_of(encodings, needs_float64);
  expression::Program program = translate(tree_, scope_);

  const auto type = output_type(program);
  CapsPtr output = type ? retype(caps, format(), *type) : CapsPtr{gst_caps_ref(caps)};
  output_item_ = item_of(parse_format(output.get()));
  const Item& first = items_.front();
  const bool is_video = !first.planes.empty();
  auto broadcasts = arrays_.broadcast(program, format());
  plan_ = {.program = std::move(program),
           .inputs = encodings,
           .output = output_item_.encoding,
           .arrays = std::move(broadcasts),
           .item = first.samples,
           .channels = is_video || !first.shape || first.shape->empty() ? 1 : first.shape->back(),
           .contiguous = !is_video && std::ranges::none_of(formats, is_planar_audio)};
  return output;
}

// The caps alone do not tell which GPU to compile for.
void Mapper::prepare(Lane& lane) {
  lane.finish();  // The earlier kernel may still be running.
  if (!plan_) throw std::logic_error{"A chunk came before its caps"};
  const kernels::MapPlan& plan = *plan_;
  map_.reset();
  map_ = std::make_unique<kernels::Map>(plan, arrays_.on_device(plan.program, lane.device()),
                                        *lane.device(), compile_cached);
  map_->set_params(params_.values());
}

void Mapper::map(Stream& stream, const Chunk& chunk, std::span<const Cursor> inputs,
                 std::size_t offset, std::size_t count) {
  if (offset == 0 && params_.update(settings().params)) map_->set_params(params_.values());
  for (kernels::Run& run : runs_of(inputs, {&chunk.out, &output_item_, offset}, count)) {
    run.origin = chunk.first * items_.front().samples;
    map_->launch(stream, run);
  }
}

}  // namespace cudachunk

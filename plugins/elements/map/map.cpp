#include "plugins/elements/map/map_settings.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/settings/named_values.hpp"

namespace cudachunk {
namespace {

std::vector<kernels::NamedArray> open_arrays(const std::string& property) {
  const auto files = parse_named_values("arrays", property);
  if (files.size() > kernels::kMostArrays) {
    throw SettingsError{"arrays names " + std::to_string(files.size()) + " files; the limit is " +
                        std::to_string(kernels::kMostArrays) + "."};
  }
  std::vector<kernels::NamedArray> arrays;
  arrays.reserve(files.size());
  for (const auto& [name, path] : files)
    arrays.push_back({name, open_array(expand_home(path), "the array '" + name + "'")});
  return arrays;
}

}  // namespace

kernels::MapOptions MapSettings::options(std::vector<std::string> inputs,
                                         const std::function<std::string()>& params_text) const {
  if (expr.empty()) {
    throw SettingsError{"expr is not set. Give it an expression, such as \"" + inputs.front() +
                        " * 2\"."};
  }
  const Params live{params_text};
  return {.tree = expression::parse(expr),
          .inputs = std::move(inputs),
          .arrays = open_arrays(arrays),
          .param_names = live.names,
          .params = live.values,
          .type = type_setting(type),
          .edge = edge};
}

extern GType map_type() { return element_type<ComputeElement<MapSettings>>(); }

}  // namespace cudachunk

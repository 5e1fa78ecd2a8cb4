#include "kernels/sample_type.hpp"

namespace cudachunk {

std::optional<SampleType> parse_sample_type(std::string_view text) {
  for (const SampleInfo& sample : kSampleTypes) {
    if (text == sample.name) return sample.type;
  }
  return std::nullopt;
}

std::string sample_type_names() {
  std::string names;
  for (const SampleInfo& sample : kSampleTypes) {
    if (!names.empty()) names += ", ";
    names += sample.name;
  }
  return names;
}

}  // namespace cudachunk

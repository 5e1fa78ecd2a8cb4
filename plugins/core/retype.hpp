// The caps of stages whose `type` property sets the output's sample type.
#pragma once

#include <optional>
#include <string>

#include "plugins/core/format.hpp"

namespace cudachunk {

/// Empty if the property is unset.
/// @throws SettingsError
[[nodiscard]] std::optional<SampleType> type_setting(const std::string& text);

/// Fixed device caps of `format`, with samples of `type`: the same media if it has such a format,
/// else `tensor/strided`.
/// @throws FormatError for video that has neither form.
[[nodiscard]] CapsPtr retype(GstCaps* caps, const Format& format, SampleType type);

/// All the caps that retype() might give for `caps`, or might have made them from, and more.
[[nodiscard]] CapsPtr loosen(GstPadDirection direction, GstCaps* caps, bool type_is_set);

}  // namespace cudachunk

// What a location holds, given what downstream of the source's `pad` wants.
#pragma once

#include "plugins/elements/filesrc/contents.hpp"

namespace cudachunk {

/// The arguments are the source's properties.
/// @throws UserError
[[nodiscard]] Contents find_contents(const std::string& location, std::int64_t offset,
                                     const std::string& dataset, GstPad* pad);

/// Null if the file does not tell its format.
[[nodiscard]] CapsPtr caps_of(const Contents& contents, GstPad* pad);

}  // namespace cudachunk

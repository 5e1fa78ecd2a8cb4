#pragma once

#include <gst/gst.h>

#include <string>

namespace cudachunk {

/// A name that all the shards of one run find without talking, and that no run with another result
/// has.
///
/// It is a hash of `run` if that is set. Otherwise it is one of all that leads to the sink, and of
/// the launcher's job; or without a launcher, of the sizes and times of the files that the line
/// names.
[[nodiscard]] std::string identity_of_run(GstElement* sink, const std::string& run);

}  // namespace cudachunk

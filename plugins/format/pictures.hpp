// What caps and tags say of a Picture.
#pragma once

#include <gst/video/video.h>

#include <optional>

#include "kernels/picture.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// All of the frame, as it is stored.
[[nodiscard]] Picture picture_of(const GstVideoInfo& video);

/// That of the frames after the event; empty if the event does not change it.
[[nodiscard]] std::optional<Orientation> orientation_after(GstEvent* event);

/// The event for frames that have been made upright, so that nobody turns them again.
[[nodiscard]] EventPtr without_orientation(EventPtr event);

}  // namespace cudachunk

#pragma once

#include <glib-object.h>

namespace cudachunk {

/// The enumeration of kernels::Edge, for the properties named `edge`.
[[nodiscard]] GType edge_type();

}  // namespace cudachunk

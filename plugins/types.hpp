#pragma once

#include <gst/gst.h>

#include "plugins/element_list.hpp"

namespace cudachunk {

// NAME_type() for each element in the list in meson.build. Its folder in elements/ defines it,
// without this header, so that adding an element compiles no other again.
#define CUDACHUNK_DECLARE(name) [[nodiscard]] GType name##_type();
CUDACHUNK_FOR_EACH_ELEMENT(CUDACHUNK_DECLARE)
#undef CUDACHUNK_DECLARE

[[nodiscard]] GType tracer_type();

}  // namespace cudachunk

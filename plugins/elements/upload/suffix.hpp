#pragma once

#include <string>

#include "kernels/sample_type.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// What the names of the files behind untyped bytes say about them.
struct Suffix {
  /// Works in any state.
  [[nodiscard]] static Suffix before(GstPad* sink_pad);

  StoredType type;  ///< float32 if they name none.
  /// Empty, or why that must not be taken for the type: the text of an error.
  std::string objection;
};

}  // namespace cudachunk

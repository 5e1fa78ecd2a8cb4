// Remembers the steps of caps queries. Linking a line asks each element again for every later one,
// and intersecting lists of a hundred formats would take longer than all the rest of a start.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The result of `compute`, which must depend only on the element's type and properties, `step`
/// and `inputs`. It may be shared. Any thread.
///
/// It is remembered, for the whole process, if each input is null, ANY or an earlier result. Other
/// caps are not kept, because their owner may mean to change them.
[[nodiscard]] CapsPtr remembered(GstElement* element, std::string_view step,
                                 std::array<GstCaps*, 2> inputs,
                                 const std::function<CapsPtr()>& compute);

}  // namespace cudachunk

// Caps queries across an element, given what its caps can become.
#pragma once

#include <functional>
#include <string_view>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The caps that the other pad can have when the pad of this direction has those.
using CapsTransform = std::function<CapsPtr(GstPadDirection, GstCaps*)>;

/// Answers a query to `pad` from what the peer of `other` can do. Answers are remembered, so
/// `transform` must depend only on the element's type and properties, and on the pad's `role`.
void answer_caps_query(GstElement* element, GstQuery* query, GstPad* pad, GstPad* other,
                       const CapsTransform& transform, std::string_view role = {});

/// Narrows the answer to a caps query to the preferred caps, if the asker's filter has any of
/// those. Converters go by what they lose, not by the answer's order. An asker without a choice
/// gets through, so that its caps are served, or refused with a better message than "not
/// negotiated".
void narrow_answer(GstQuery* query, const std::function<CapsPtr()>& preference);

/// The first structure of `options` that the pad and its peer take; null if there is none.
[[nodiscard]] CapsPtr first_taken(GstPad* src_pad, GstCaps* options);

/// Adds a stage's own delay to upstream's answer to a latency query.
void add_latency(GstQuery* query, GstClockTime delay);

}  // namespace cudachunk

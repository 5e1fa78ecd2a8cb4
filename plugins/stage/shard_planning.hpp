// Which items each stage of a shard must get, so that the shards joined equal one run.
//
// Each end of the line is to get an even share of what one run would give it. From there each stage
// works out what it needs of its input, and the source reads all that any branch needs. Nothing is
// stored: when the shard's event comes, a stage asks again, and leaves out the rest.
#pragma once

#include "plugins/stage/stage.hpp"

namespace cudachunk {

/// What all branches after the pad need of its stream.
[[nodiscard]] Demand demand_after(GstPad* src_pad, const Outline& outline);

/// Empty unless only our file source and our stages lie before the pad.
[[nodiscard]] std::optional<Outline> outline_before(GstPad* sink_pad);

/// The shard of an event that came to `sink_pad`. It loses its whole if another plugin's element
/// may have changed the stream on the way.
[[nodiscard]] std::optional<Shard> shard_arriving(GstPad* sink_pad, GstEvent* event);

/// For a stage that needs items beyond its shard, and has not got them.
void warn_of_seams();

}  // namespace cudachunk

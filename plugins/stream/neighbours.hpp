// What a stage asks of the pipeline around it.
#pragma once

#include <vector>

#include "kernels/runtime/timing/timeline.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The outermost bin around the element, or the element itself.
[[nodiscard]] ObjectPtr<GstElement> pipeline_of(GstElement* element);

[[nodiscard]] TrackOwner track_owner_of(GstElement* element);

/// Whether the chain after `src_pad` reaches an element of `type`, or forks so that it may.
[[nodiscard]] bool may_lead_to(GstPad* src_pad, GType type);

/// Whether the chain before `sink_pad` begins with an unlinked pad, as it does after a decodebin,
/// and has no element of `type`.
[[nodiscard]] bool awaits_source(GstPad* sink_pad, GType type);

/// The pads of the source elements that feed `element`.
[[nodiscard]] std::vector<ObjectPtr<GstPad>> sources_of(GstElement* element);

/// Those of them whose bytes reach `sink_pad` as they are, through queues, tees and their like.
[[nodiscard]] std::vector<ObjectPtr<GstPad>> byte_sources_of(GstPad* sink_pad);

/// The unlinked pad with which the chain before `sink_pad` begins; null if there is none.
[[nodiscard]] ObjectPtr<GstPad> open_end_before(GstPad* sink_pad);

/// Whether `src_pad` leads, through queues, tees and their like, to a filter such as videocrop. It
/// claims to take any memory, but only passes it by: it can work on system memory alone.
[[nodiscard]] bool feeds_host_filter(GstPad* src_pad);

/// Whether the next element is an appsink.
[[nodiscard]] bool feeds_appsink(GstPad* src_pad);

/// The pads, up or down the stream from `pad`, of the first elements that do more with the data
/// than queues, tees and their like.
[[nodiscard]] std::vector<ObjectPtr<GstPad>> ends_of(GstPad* pad);

/// Whether what comes to `sink_pad` may also go down another branch.
[[nodiscard]] bool follows_fork(GstPad* sink_pad);

/// Whether an application, a pipe or a socket feeds `sink_pad`. Its writer may wait for each
/// result, or write in real time, though the source does not call itself live.
[[nodiscard]] bool follows_writer(GstPad* sink_pad);

/// Whether a decoder feeds `sink_pad`, with nothing between them that converts its format.
[[nodiscard]] bool follows_decoder(GstPad* sink_pad);

/// Whether what feeds `sink_pad` is live.
[[nodiscard]] bool is_live(GstPad* sink_pad);

/// Whether other branches may stop until `src_pad` gives data: it leads to a sink that is to
/// preroll beside others, or to a mixer or a muxer. Elements of `type` let a branch run far ahead.
[[nodiscard]] bool keeps_branches_waiting(GstPad* src_pad, GType type);

/// Whether an element that `holds_back` may lie between `sink_pad` and a fork. The other branch
/// stops the fork once it has prerolled, so this one might never get the buffer that it needs to
/// preroll.
[[nodiscard]] bool may_starve_in_preroll(GstPad* sink_pad, bool (*holds_back)(GstElement*));

}  // namespace cudachunk

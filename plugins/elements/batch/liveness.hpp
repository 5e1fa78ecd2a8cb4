// GstAggregator decides by a latency query whether it waits for every pad or for a deadline. One
// source that cannot answer yet makes it wait for all, and it adds the largest latency to each
// deadline. Frames of a batch need not be of the same time, so neither suits us.
#pragma once

#include <gst/gst.h>

namespace cudachunk {

/// Makes the pad answer that query with no latency, and as live if its source says so.
void hide_latency(GstPad* sink_pad);

/// Gives the query the true answer, of those of the element's sources that have one.
void answer_latency(GstElement* element, GstQuery* query);

}  // namespace cudachunk

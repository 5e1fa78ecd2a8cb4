#include "plugins/elements/batch/liveness.hpp"

#include <algorithm>

#include "plugins/gobject/owned.hpp"

namespace cudachunk {
namespace {

struct Latency {
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = GST_CLOCK_TIME_NONE;
};

// It asks the peer directly, past the probe.
Latency latency_before(GstPad* sink_pad) {
  const ObjectPtr<GstPad> peer{gst_pad_get_peer(sink_pad)};
  const QueryPtr query{gst_query_new_latency()};
  Latency latency;
  if (peer && gst_pad_query(peer.get(), query.get()))
    gst_query_parse_latency(query.get(), &latency.live, &latency.least, &latency.most);
  return latency;
}

}  // namespace

void hide_latency(GstPad* sink_pad) {
  const GstPadProbeCallback answer = [](GstPad* pad, GstPadProbeInfo* info, gpointer) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return GST_PAD_PROBE_OK;
    gst_query_set_latency(query, latency_before(pad).live, 0, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(
      sink_pad,
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH),
      answer, nullptr, nullptr);
}

void answer_latency(GstElement* element, GstQuery* query) {
  Latency all;
  const GstElementForeachPadFunc add = [](GstElement*, GstPad* pad, gpointer to) -> gboolean {
    auto& sum = *static_cast<Latency*>(to);
    if (const Latency one = latency_before(pad); one.live != FALSE)
      sum = {TRUE, std::max(sum.least, one.least), std::min(sum.most, one.most)};
    return TRUE;
  };
  gst_element_foreach_sink_pad(element, add, &all);
  gst_query_set_latency(query, all.live, all.least, all.most);
}

}  // namespace cudachunk

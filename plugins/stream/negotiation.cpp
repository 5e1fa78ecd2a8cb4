#include "plugins/stream/negotiation.hpp"

#include <string>

#include "plugins/stream/caps_memo.hpp"

namespace cudachunk {
namespace {

CapsPtr intersect(GstCaps* first, GstCaps* second) {
  return CapsPtr{gst_caps_intersect_full(first, second, GST_CAPS_INTERSECT_FIRST)};
}

CapsPtr within_template(GstCaps* caps, GstPad* pad) {
  return intersect(caps, CapsPtr{gst_pad_get_pad_template_caps(pad)}.get());
}

}  // namespace

void answer_caps_query(GstElement* element, GstQuery* query, GstPad* pad, GstPad* other,
                       const CapsTransform& transform, std::string_view role) {
  GstCaps* filter = nullptr;
  gst_query_parse_caps(query, &filter);
  const std::string side = std::string{role} + (GST_PAD_IS_SINK(pad) ? " sink" : " src");

  const CapsPtr wanted = remembered(element, side + " wants", {filter}, [&] {
    return filter != nullptr
               ? within_template(transform(GST_PAD_DIRECTION(pad), filter).get(), other)
               : CapsPtr{gst_pad_get_pad_template_caps(other)};
  });
  // A filter says what the asker can make, so downstream gets none if we got none.
  const bool open = filter == nullptr && GST_PAD_IS_SINK(pad);
  const CapsPtr offered{gst_pad_peer_query_caps(other, open ? nullptr : wanted.get())};
  const CapsPtr answer = remembered(element, side + " answers", {filter, offered.get()}, [&] {
    const CapsPtr usable = open ? intersect(wanted.get(), offered.get()) : nullptr;
    CapsPtr result = within_template(
        transform(GST_PAD_DIRECTION(other), open ? usable.get() : offered.get()).get(), pad);
    return filter != nullptr ? intersect(filter, result.get()) : std::move(result);
  });
  gst_query_set_caps_result(query, answer.get());
}

void narrow_answer(GstQuery* query, const std::function<CapsPtr()>& preference) {
  GstCaps* filter = nullptr;
  GstCaps* result = nullptr;
  gst_query_parse_caps(query, &filter);
  gst_query_parse_caps_result(query, &result);
  if (filter == nullptr || gst_caps_is_any(filter)) return;
  const CapsPtr preferred = preference();
  if (!preferred) return;
  const CapsPtr narrowed = intersect(result, preferred.get());
  if (!gst_caps_is_empty(narrowed.get())) gst_query_set_caps_result(query, narrowed.get());
}

CapsPtr first_taken(GstPad* src_pad, GstCaps* options) {
  const CapsPtr taken{gst_pad_peer_query_caps(src_pad, within_template(options, src_pad).get())};
  for (guint index = 0; index < gst_caps_get_size(options); ++index) {
    CapsPtr option{gst_caps_copy_nth(options, index)};
    if (gst_caps_can_intersect(option.get(), taken.get())) return option;
  }
  return nullptr;
}

void add_latency(GstQuery* query, GstClockTime delay) {
  gboolean live = FALSE;
  GstClockTime min = 0;
  GstClockTime max = 0;
  gst_query_parse_latency(query, &live, &min, &max);
  gst_query_set_latency(query, live, min + delay, GST_CLOCK_TIME_IS_VALID(max) ? max + delay : max);
}

}  // namespace cudachunk

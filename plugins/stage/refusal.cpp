#include "plugins/stage/refusal.hpp"

#include "plugins/format/caps.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

const char* media_of(const GstCaps* caps) {
  return gst_structure_get_name(gst_caps_get_structure(caps, 0));
}

// As "I420 video" or "audio/x-alaw".
std::string name_of(const GstCaps* caps) {
  const char* format = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
  if (format != nullptr && g_str_equal(media_of(caps), kVideoMedia))
    return std::string{format} + " video";
  return media_of(caps) + (format != nullptr ? std::string{" in "} + format : "");
}

// Empty if none is installed.
std::string decoder_of(const GstCaps* caps) {
  using List = Owned<GList, gst_plugin_feature_list_free>;
  const List all{
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL)};
  const List fitting{
      g_list_sort(gst_element_factory_list_filter(all.get(), caps, GST_PAD_SINK, FALSE),
                  gst_plugin_feature_rank_compare_func)};
  return fitting ? GST_OBJECT_NAME(fitting->data) : "";
}

std::string remedy_for(const GstCaps* caps, const GstCaps* taken) {
  const std::string_view media = media_of(caps);
  const bool is_video = media == kVideoMedia;
  if (!is_video && media != kAudioMedia && media != kTensorMedia && media != kNnstreamerMedia) {
    const std::string decoder = decoder_of(caps);
    return "Put " + (decoder.empty() ? "" : decoder + " or ") + "decodebin before cudaupload.";
  }
  if (is_in(caps, kSystemFeature) && !mentions(taken, kUntypedMedia) &&
      gst_caps_can_intersect(to_device_caps(caps).get(), taken))
    return "Put cudaupload before it.";
  if (!mentions(taken, media_of(caps))) {
    return is_video ? "Put cudachunkmap expr=x type=float32 before it, which makes a tensor of RGB "
                      "or gray."
                    : "It takes only video: for raw frames, put rawvideoparse before cudaupload.";
  }
  if (is_in(caps, kCudaFeature)) return "Put cudaconvert before it.";
  return is_video ? "Put videoconvert before cudaupload." : "Put audioconvert before cudaupload.";
}

// A pad that comes late, as a decodebin's, is linked only if it fits, and we are never shown its
// caps. Offering them now makes the stage that refuses them note it.
void offer_unlinked_pads(GstElement* element) {
  const ObjectPtr<GstPad> sink_pad{gst_element_get_static_pad(element, "sink")};
  const ObjectPtr<GstPad> open_end = sink_pad ? open_end_before(sink_pad.get()) : nullptr;
  const ObjectPtr<GstObject> bin{gst_element_get_parent(element)};
  if (!open_end || !bin) return;
  const GstIteratorForeachFunction visit = [](const GValue* sibling, gpointer to) {
    const auto offer = [](GstElement*, GstPad* pad, gpointer end) -> gboolean {
      const CapsPtr caps{gst_pad_is_linked(pad) ? nullptr : gst_pad_get_current_caps(pad)};
      if (caps) gst_caps_unref(gst_pad_query_caps(GST_PAD(end), caps.get()));
      return TRUE;
    };
    gst_element_foreach_src_pad(GST_ELEMENT(g_value_get_object(sibling)), offer, to);
  };
  const Owned<GstIterator, gst_iterator_free> siblings{
      gst_bin_iterate_elements(GST_BIN(bin.get()))};
  gst_iterator_foreach(siblings.get(), visit, open_end.get());
}

GstFlowReturn flow_of(GstMessage* error) {
  GError* raw = nullptr;
  gst_message_parse_error(error, &raw, nullptr);
  if (g_error_matches(ErrorPtr{raw}.get(), GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION))
    return GST_FLOW_NOT_NEGOTIATED;
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(error, &details);
  int flow = GST_FLOW_ERROR;
  if (details != nullptr) gst_structure_get_int(details, "flow-return", &flow);
  return static_cast<GstFlowReturn>(flow);
}

}  // namespace

void Refusal::watch(GstElement* element) {
  forget();
  g_weak_ref_set(&refused_->element, element);
  watch_.emplace(element, GST_MESSAGE_ERROR, [refused = refused_](GstMessage* error) {
    try {
      const ObjectPtr<GstElement> alive{
          static_cast<GstElement*>(g_weak_ref_get(&refused->element))};
      if (alive) explain(alive.get(), *refused, error);
    } catch (...) {
      log_current_exception("explain a refusal");
    }
  });
}

void Refusal::note(GstPad* pad, GstQuery* query) {
  GstCaps* offered = nullptr;
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) gst_query_parse_caps(query, &offered);
  if (offered == nullptr || gst_caps_get_size(offered) == 0) return;
  CapsPtr taken{gst_pad_get_pad_template_caps(pad)};
  if (gst_caps_can_intersect(offered, taken.get())) return;
  const std::scoped_lock lock{refused_->mutex};
  // Of a file's several streams, the one of the right kind is the one that was meant.
  if (refused_->caps && mentions(taken.get(), media_of(refused_->caps.get())) &&
      !mentions(taken.get(), media_of(offered)))
    return;
  refused_->caps.reset(gst_caps_ref(offered));
  refused_->taken = std::move(taken);
}

void Refusal::forget() {
  const std::scoped_lock lock{refused_->mutex};
  refused_->caps.reset();
}

// What is posted from within a message's signal reaches the application before that message.
void Refusal::explain(GstElement* element, Refused& refused, GstMessage* error) {
  const GstFlowReturn flow = flow_of(error);
  if (flow != GST_FLOW_NOT_NEGOTIATED && flow != GST_FLOW_NOT_LINKED) return;
  if (flow == GST_FLOW_NOT_LINKED) offer_unlinked_pads(element);
  std::unique_lock lock{refused.mutex};
  const CapsPtr caps = std::move(refused.caps);
  const CapsPtr taken = std::move(refused.taken);
  lock.unlock();
  if (!caps) return;
  FormatError{std::string{GST_OBJECT_NAME(gst_element_get_factory(element))} + " does not take " +
              name_of(caps.get()) + ". " + remedy_for(caps.get(), taken.get())}
      .post(element);
}

}  // namespace cudachunk

#include "plugins/stream/neighbours.hpp"

#include <gst/base/gstbasesink.h>

#include <functional>
#include <set>
#include <vector>

namespace cudachunk {
namespace {

std::string name_of(GstElement* element) { return StringPtr{gst_element_get_name(element)}.get(); }

bool takes_any_memory(const GstCaps* caps) {
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    if (gst_caps_features_is_any(gst_caps_get_features(caps, i))) return true;
  }
  return false;
}

bool has_other_sinks(GstElement* sink) {
  const auto pipeline = pipeline_of(sink);
  if (!GST_IS_BIN(pipeline.get())) return false;
  const Owned<GstIterator, gst_iterator_free> all{gst_bin_iterate_recurse(GST_BIN(pipeline.get()))};
  const GstIteratorForeachFunction count = [](const GValue* value, gpointer sinks) {
    gpointer element = g_value_get_object(value);
    if (!GST_IS_BIN(element) && GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK))
      ++*static_cast<int*>(sinks);
  };
  int sinks = 0;
  gst_iterator_foreach(all.get(), count, &sinks);
  return sinks > 1;
}

enum class Verdict : std::uint8_t { kFound, kGoOn, kDeadEnd };

// Follows every path from `start` away from its element, into and out of bins. `judge` gets each
// element on the way, with the pad by which it is entered. A pad that is not linked counts as
// `unlinked`.
bool search(GstPad* start, Verdict unlinked,
            const std::function<Verdict(GstPad*, GstElement*)>& judge) {
  std::vector<ObjectPtr<GstPad>> open;
  open.push_back(share(start));
  std::set<GstPad*> seen;
  while (!open.empty()) {
    const ObjectPtr<GstPad> peer{gst_pad_get_peer(open.back().get())};
    open.pop_back();
    if (!peer && unlinked == Verdict::kFound) return true;
    if (!peer || !seen.insert(peer.get()).second) continue;
    if (!GST_IS_PROXY_PAD(peer.get())) {
      const ObjectPtr<GstElement> element{gst_pad_get_parent_element(peer.get())};
      const Verdict verdict = element ? judge(peer.get(), element.get()) : Verdict::kDeadEnd;
      if (verdict == Verdict::kFound) return true;
      if (verdict == Verdict::kDeadEnd) continue;
    }
    const Owned<GstIterator, gst_iterator_free> onward{gst_pad_iterate_internal_links(peer.get())};
    const GstIteratorForeachFunction add = [](const GValue* pad, gpointer pads) {
      static_cast<decltype(open)*>(pads)->push_back(share(GST_PAD(g_value_get_object(pad))));
    };
    if (onward) gst_iterator_foreach(onward.get(), add, &open);
  }
  return false;
}

}  // namespace

ObjectPtr<GstElement> pipeline_of(GstElement* element) {
  auto top = share(element);
  while (GstObject* parent = gst_element_get_parent(top.get())) top.reset(GST_ELEMENT(parent));
  return top;
}

TrackOwner track_owner_of(GstElement* element) {
  const auto pipeline = pipeline_of(element);
  const auto id = reinterpret_cast<std::uintptr_t>(pipeline.get());
  TrackOwner owner{name_of(element), name_of(pipeline.get()), id};
  return owner;
}

bool may_lead_to(GstPad* src_pad, GType type) {
  for (auto pad = share(src_pad); pad;) {
    const ObjectPtr<GstPad> peer{gst_pad_get_peer(pad.get())};
    const ObjectPtr<GstElement> next{peer ? gst_pad_get_parent_element(peer.get()) : nullptr};
    if (!next || GST_OBJECT_FLAG_IS_SET(next.get(), GST_ELEMENT_FLAG_SINK)) return false;
    if (G_TYPE_CHECK_INSTANCE_TYPE(next.get(), type)) return true;
    pad.reset(gst_element_get_static_pad(next.get(), "src"));
  }
  return true;
}

bool awaits_source(GstPad* sink_pad, GType type) {
  for (auto pad = share(sink_pad); pad;) {
    const ObjectPtr<GstPad> peer{gst_pad_get_peer(pad.get())};
    if (!peer) return true;
    const ObjectPtr<GstElement> earlier{gst_pad_get_parent_element(peer.get())};
    if (!earlier || G_TYPE_CHECK_INSTANCE_TYPE(earlier.get(), type)) break;
    pad.reset(gst_element_get_static_pad(earlier.get(), "sink"));
  }
  return false;
}

std::vector<ObjectPtr<GstPad>> sources_of(GstElement* element) {
  std::vector<ObjectPtr<GstPad>> sources;
  const auto visit = [](GstElement*, GstPad* input, gpointer found) -> gboolean {
    search(input, Verdict::kDeadEnd, [&](GstPad* pad, GstElement* earlier) {
      if (earlier->numsinkpads == 0) static_cast<decltype(sources)*>(found)->push_back(share(pad));
      return Verdict::kGoOn;
    });
    return TRUE;
  };
  gst_element_foreach_sink_pad(element, visit, &sources);
  return sources;
}

std::vector<ObjectPtr<GstPad>> byte_sources_of(GstPad* sink_pad) {
  std::vector<ObjectPtr<GstPad>> sources;
  search(sink_pad, Verdict::kDeadEnd, [&](GstPad* pad, GstElement* earlier) {
    if (earlier->numsinkpads == 0) sources.push_back(share(pad));
    const CapsPtr made{gst_pad_get_pad_template_caps(pad)};
    return gst_caps_is_any(made.get()) ? Verdict::kGoOn : Verdict::kDeadEnd;
  });
  return sources;
}

ObjectPtr<GstPad> open_end_before(GstPad* sink_pad) {
  for (auto pad = share(sink_pad); pad;) {
    const ObjectPtr<GstPad> peer{gst_pad_get_peer(pad.get())};
    if (!peer) return pad;
    const ObjectPtr<GstElement> earlier{gst_pad_get_parent_element(peer.get())};
    pad.reset(earlier ? gst_element_get_static_pad(earlier.get(), "sink") : nullptr);
  }
  return nullptr;
}

bool feeds_host_filter(GstPad* src_pad) {
  return search(src_pad, Verdict::kDeadEnd, [](GstPad* pad, GstElement* next) {
    // A bin with pads of its own, as autovideoconvert, picks its filters when the caps come.
    const CapsPtr taken{gst_pad_get_pad_template_caps(pad)};
    if (GST_IS_BIN(next) || takes_any_memory(taken.get())) return Verdict::kFound;
    return gst_caps_is_any(taken.get()) ? Verdict::kGoOn : Verdict::kDeadEnd;
  });
}

bool feeds_appsink(GstPad* src_pad) {
  return search(src_pad, Verdict::kDeadEnd, [](GstPad*, GstElement* next) {
    return g_str_equal(G_OBJECT_TYPE_NAME(next), "GstAppSink") ? Verdict::kFound
                                                               : Verdict::kDeadEnd;
  });
}

std::vector<ObjectPtr<GstPad>> ends_of(GstPad* pad) {
  std::vector<ObjectPtr<GstPad>> ends;
  search(pad, Verdict::kDeadEnd, [&](GstPad* entry, GstElement* element) {
    const CapsPtr carried{gst_pad_get_pad_template_caps(entry)};
    if (gst_caps_is_any(carried.get()) && element->numsinkpads != 0 && element->numsrcpads != 0)
      return Verdict::kGoOn;
    ends.push_back(share(entry));
    return Verdict::kDeadEnd;
  });
  return ends;
}

// What will be linked later, as by a decodebin or a demuxer, may bring a fork.
bool follows_fork(GstPad* sink_pad) {
  return search(sink_pad, Verdict::kFound, [](GstPad* /*pad*/, GstElement* earlier) {
    return earlier->numsrcpads > 1 ? Verdict::kFound : Verdict::kGoOn;
  });
}

bool follows_writer(GstPad* sink_pad) {
  const GType application = g_type_from_name("GstAppSrc");  // 0 until a process makes one.
  return search(sink_pad, Verdict::kDeadEnd, [&](GstPad* pad, GstElement* earlier) {
    if (earlier->numsinkpads != 0) return Verdict::kGoOn;
    gboolean seeks = TRUE;
    if (const QueryPtr query{gst_query_new_seeking(GST_FORMAT_BYTES)};
        gst_pad_query(pad, query.get()))
      gst_query_parse_seeking(query.get(), nullptr, &seeks, nullptr, nullptr);
    const bool is_application =
        application != 0 && g_type_is_a(G_OBJECT_TYPE(earlier), application);
    return is_application || !seeks ? Verdict::kFound : Verdict::kDeadEnd;
  });
}

bool follows_decoder(GstPad* sink_pad) {
  return search(sink_pad, Verdict::kDeadEnd, [](GstPad*, GstElement* earlier) {
    GstElementFactory* factory = gst_element_get_factory(earlier);
    if (factory == nullptr) return Verdict::kGoOn;
    if (gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER))
      return Verdict::kFound;
    const bool converts =
        std::string_view{GST_OBJECT_NAME(factory)}.find("convert") != std::string_view::npos;
    return converts ? Verdict::kDeadEnd : Verdict::kGoOn;
  });
}

bool is_live(GstPad* sink_pad) {
  gboolean live = FALSE;
  if (const QueryPtr query{gst_query_new_latency()}; gst_pad_peer_query(sink_pad, query.get()))
    gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != FALSE;
}

bool keeps_branches_waiting(GstPad* src_pad, GType type) {
  return search(src_pad, Verdict::kDeadEnd, [&](GstPad* /*pad*/, GstElement* next) {
    const bool merges = next->numsinkpads > 1 && !g_type_is_a(G_OBJECT_TYPE(next), type);
    const bool prerolls =
        GST_IS_BASE_SINK(next) && gst_base_sink_is_async_enabled(GST_BASE_SINK(next));
    return merges || (prerolls && has_other_sinks(next)) ? Verdict::kFound : Verdict::kGoOn;
  });
}

bool may_starve_in_preroll(GstPad* sink_pad, bool (*holds_back)(GstElement*)) {
  if (!has_other_sinks(GST_PAD_PARENT(sink_pad))) return false;
  return search(sink_pad, Verdict::kDeadEnd, [&](GstPad* output, GstElement* stage) {
    if (!holds_back(stage)) return Verdict::kGoOn;
    const ObjectPtr<GstPad> after{gst_pad_get_peer(output)};
    return after && follows_fork(after.get()) ? Verdict::kFound : Verdict::kDeadEnd;
  });
}

}  // namespace cudachunk

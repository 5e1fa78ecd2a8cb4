#include "plugins/elements/videosrc/decoder.hpp"

namespace cudachunk {
namespace {

bool has_property(GstElement* element, const char* name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(element), name) != nullptr;
}

}  // namespace

std::vector<ObjectPtr<GstElementFactory>> Decoder::candidates(const GstCaps* caps) {
  const CapsPtr codec{gst_caps_copy(caps)};
  gst_structure_remove_fields(gst_caps_get_structure(codec.get(), 0), "stream-format", "alignment",
                              nullptr);
  const Owned<GList, gst_plugin_feature_list_free> all{g_list_sort(
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL),
      gst_plugin_feature_rank_compare_func)};
  std::vector<ObjectPtr<GstElementFactory>> fitting;
  for (const bool is_hardware : {true, false}) {
    for (const GList* link = all.get(); link != nullptr; link = link->next) {
      auto* factory = GST_ELEMENT_FACTORY(link->data);
      if (gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_HARDWARE) ==
              static_cast<gboolean>(is_hardware) &&
          gst_element_factory_can_sink_any_caps(factory, codec.get()))
        fitting.push_back(share(factory));
    }
  }
  return fitting;
}

std::unique_ptr<Decoder> Decoder::open(GstElementFactory* factory, int gpu,
                                       Inlet::Handlers output) {
  GstElement* made = gst_element_factory_create(factory, nullptr);
  if (made == nullptr) return nullptr;
  const ObjectPtr<GstElement> element{GST_ELEMENT(gst_object_ref_sink(made))};
  if (!ObjectPtr<GstPad>{gst_element_get_static_pad(made, "src")}) return nullptr;
  if (gpu >= 0 && has_property(made, "cuda-device-id")) {
    int own = 0;
    g_object_get(made, "cuda-device-id", &own, nullptr);
    if (own != gpu) return nullptr;
  }
  // By default it would leave out a frame that it cannot decode, and the next would get its number.
  if (has_property(made, "max-errors")) g_object_set(made, "max-errors", 0, nullptr);
  std::unique_ptr<Decoder> decoder{new Decoder{made, std::move(output)}};
  if (gst_element_set_state(made, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) return nullptr;
  return decoder;
}

// It is linked before it starts, when it asks downstream for a CUDA context.
Decoder::Decoder(GstElement* element, Inlet::Handlers output)
    : element_{share(element)}, sink_pad_{gst_element_get_static_pad(element, "sink")} {
  const ObjectPtr<GstBus> bus{gst_bus_new()};
  catch_errors(bus.get(), output.failure);
  gst_element_set_bus(element, bus.get());
  output_ = std::make_unique<Inlet>(
      ObjectPtr<GstPad>{gst_element_get_static_pad(element, "src")}.get(), std::move(output));
}

Decoder::~Decoder() { gst_element_set_state(element_.get(), GST_STATE_NULL); }

GstFlowReturn Decoder::decode(BufferPtr frame) {
  return gst_pad_chain(sink_pad_.get(), frame.release());
}

bool Decoder::send(EventPtr event) {
  return gst_pad_send_event(sink_pad_.get(), event.release()) != FALSE;
}

void Decoder::flush() {
  send(EventPtr{gst_event_new_flush_start()});
  send(EventPtr{gst_event_new_flush_stop(TRUE)});
}

}  // namespace cudachunk

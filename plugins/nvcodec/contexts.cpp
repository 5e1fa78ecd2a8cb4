#include "kernels/runtime/log.hpp"
#include "plugins/nvcodec/bridge.hpp"

namespace cudachunk::foreign {
namespace {

constexpr const char* kType = "gst.cuda.context";
constexpr const char* kGpuField = "cuda-device-id";
// Marks the queries of our own stages, which want no context to be made for them.
constexpr const char* kExistingOnly = "cudachunk-existing-only";

ContextPtr stored_context(GstElement* element) {
  return ContextPtr{gst_element_get_context(element, kType)};
}

ContextPtr ask_application(GstElement* element) {
  gst_element_post_message(element, gst_message_new_need_context(GST_OBJECT(element), kType));
  return stored_context(element);
}

ContextPtr ask_around(GstElement* element) {
  if (ContextPtr stored = stored_context(element)) return stored;
  const QueryPtr query{gst_query_new_context(kType)};
  gst_structure_set(gst_query_writable_structure(query.get()), kExistingOnly, G_TYPE_BOOLEAN, TRUE,
                    nullptr);
  for (const char* name : {"src", "sink"}) {
    const ObjectPtr<GstPad> pad{gst_element_get_static_pad(element, name)};
    GstContext* context = nullptr;
    if (pad && gst_pad_peer_query(pad.get(), query.get())) {
      gst_query_parse_context(query.get(), &context);
    }
    if (context != nullptr) return ContextPtr{gst_context_ref(context)};
  }
  return ask_application(element);
}

// Without a context from us nvcodec makes its own, which only costs speed. So a failure is left
// for the start or the first frame to report.
ContextPtr publish_primary(GstElement* element, const OpenDevice& open) try {
  const auto device = open();
  const auto primary = Library::get().context_for(*device);
  ContextPtr context{gst_context_new(kType, TRUE)};
  gst_structure_set(gst_context_writable_structure(context.get()), kType,
                    G_OBJECT_TYPE(primary.get()), primary.get(), kGpuField, G_TYPE_UINT,
                    static_cast<guint>(device->identity().index), nullptr);
  log_info("Offering nvcodec the primary context of " + device->name() + ", as nobody has one");
  gst_element_set_context(element, context.get());
  gst_element_post_message(
      element, gst_message_new_have_context(GST_OBJECT(element), gst_context_ref(context.get())));
  return context;
} catch (const std::exception& error) {
  log_info(std::string{"Offering nvcodec no context: "} + error.what());
  return nullptr;
}

bool has_nvcodec() {
  GList* features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "nvcodec");
  const bool found = features != nullptr;
  gst_plugin_feature_list_free(features);
  return found;
}

}  // namespace

bool answer_context_query(GstPad* pad, GstQuery* query, const OpenDevice& open) {
  GstElement* element = GST_PAD_PARENT(pad);
  const char* type = nullptr;
  gst_query_parse_context_type(query, &type);
  const bool wanted = g_strcmp0(type, kType) == 0;
  ContextPtr context = wanted ? stored_context(element) : nullptr;
  if (!context) {
    if (gst_pad_query_default(pad, GST_OBJECT(element), query)) return true;
    if (!wanted || gst_structure_has_field(gst_query_get_structure(query), kExistingOnly)) {
      return false;
    }
    context = ask_application(element);
  }
  if (!context) context = publish_primary(element, open);
  if (context) gst_query_set_context(query, context.get());
  return context != nullptr;
}

ObjectPtr<GstObject> find_context(GstElement* element) {
  const ContextPtr context = ask_around(element);
  const GValue* value =
      context ? gst_structure_get_value(gst_context_get_structure(context.get()), kType) : nullptr;
  if (value == nullptr || !G_VALUE_HOLDS_OBJECT(value)) return nullptr;
  return share(GST_OBJECT(g_value_get_object(value)));
}

std::optional<int> find_gpu(GstElement* element) {
  const ContextPtr context = ask_around(element);
  guint index = 0;
  if (!context ||
      !gst_structure_get_uint(gst_context_get_structure(context.get()), kGpuField, &index)) {
    return std::nullopt;
  }
  return static_cast<int>(index);
}

void offer_context_in_advance(GstElement* element, const OpenDevice& open) {
  if (has_nvcodec() && !ask_around(element)) publish_primary(element, open);
}

}  // namespace cudachunk::foreign

#include "plugins/stage/element_type.hpp"

#include <algorithm>

#include "plugins/stream/launch.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

GQuark holding_back() { return g_quark_from_static_string("cudachunk-holds-back"); }

GstElementClass* parent_class() { return GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT)); }

// The stage runs for as long as its pads are active, which the parent class sees to.
GstStateChangeReturn change_state(GstElement* element, GstStateChange transition) noexcept {
  end_gst_launch_on_error(element);
  Stage& stage = Stage::of(element);
  const bool starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  const GstStateChangeReturn result = !starting || stage.open()
                                          ? parent_class()->change_state(element, transition)
                                          : GST_STATE_CHANGE_FAILURE;
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starting && result == GST_STATE_CHANGE_FAILURE)) {
    stage.close();
  }
  return result;
}

void class_init(gpointer klass, gpointer /*data*/) noexcept {
  GST_ELEMENT_CLASS(klass)->change_state = change_state;
  GObjectClass* object_class = G_OBJECT_CLASS(klass);
  object_class->finalize = [](GObject* object) {
    delete &Stage::of(GST_ELEMENT(object));
    G_OBJECT_CLASS(parent_class())->finalize(object);
  };
  constexpr guint kStats = 1;
  constexpr guint kPostMessages = 2;
  object_class->get_property = [](GObject* object, guint id, GValue* value, GParamSpec*) {
    Stage& stage = Stage::of(GST_ELEMENT(object));
    id == kStats ? g_value_take_boxed(value, stage.stats().release())
                 : g_value_set_boolean(value, stage.progress().wanted());
  };
  object_class->set_property = [](GObject* object, guint, const GValue* value, GParamSpec*) {
    Stage::of(GST_ELEMENT(object)).progress().set_wanted(g_value_get_boolean(value) != FALSE);
  };
  g_object_class_install_property(
      object_class, kStats,
      g_param_spec_boxed(
          "stats", "stats", "Work finished since the start: backend, chunks, bytes, gpu-time (ns)",
          GST_TYPE_STRUCTURE, static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)));
  g_object_class_install_property(
      object_class, kPostMessages,
      PropertyType<bool>::spec(
          "post-messages", "Post a message for each finished chunk: index, bytes, gpu-time (ns)",
          false,
          static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                   GST_PARAM_MUTABLE_PLAYING)));
}

}  // namespace

Stage& Stage::of(GstElement* element) noexcept {
  return *reinterpret_cast<detail::StageInstance*>(element)->stage;
}

Stage* as_stage(GstElement* element) {
  return G_TYPE_CHECK_INSTANCE_TYPE(element, detail::stage_type()) ? &Stage::of(element) : nullptr;
}

// In a shard, a branch may leave out what was read for another.
bool may_hold_back(GstElement* element) {
  const Stage* stage = as_stage(element);
  if (stage == nullptr) return false;
  const auto is_shard = [](const ObjectPtr<GstPad>& source) {
    const auto outline = ask_outline(source.get());
    return outline && outline->shard.count > 1;
  };
  return g_type_get_qdata(G_OBJECT_TYPE(element), holding_back()) != nullptr ||
         stage->looks_ahead() || std::ranges::any_of(sources_of(element), is_shard);
}

GType detail::stage_type() {
  static const GType type = g_type_register_static_simple(
      GST_TYPE_ELEMENT, "GstCudaChunkStage", sizeof(GstElementClass), class_init,
      sizeof(StageInstance), nullptr, G_TYPE_FLAG_ABSTRACT);
  return type;
}

void detail::describe(GstElementClass* klass, const ElementInfo& info, CapsPtr sink_caps,
                      CapsPtr src_caps) {
  gst_element_class_set_static_metadata(klass, info.long_name, info.classification,
                                        info.description, "The gst-cudachunk authors");
  if (!info.never_holds_back) g_type_set_qdata(G_TYPE_FROM_CLASS(klass), holding_back(), klass);
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new(info.several_inputs ? "sink_%u" : "sink", GST_PAD_SINK,
                                  info.several_inputs ? GST_PAD_REQUEST : GST_PAD_ALWAYS,
                                  sink_caps.get()));
  gst_element_class_add_pad_template(
      klass, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, src_caps.get()));
  if (info.several_outputs) {
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new("src_%s", GST_PAD_SRC, GST_PAD_REQUEST, src_caps.get()));
  }
}

}  // namespace cudachunk

#include "gst-tests/support/pipeline.hpp"

#include <stdexcept>

#include "plugins/memory/device_choice.hpp"

namespace cudachunk::test {

std::string text_of(GstMessage* message) {
  GError* error = nullptr;
  gchar* details = nullptr;
  const bool fatal = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (fatal ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &details);
  const StringPtr owned{details};
  return std::string{ErrorPtr{error} -> message} + " [" + (owned ? owned.get() : "") + ']';
}

Pipeline::Pipeline(const std::string& line, std::shared_ptr<Device> device) {
  GError* error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(line.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (error != nullptr) throw std::runtime_error{ErrorPtr{error} -> message};
  pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(parsed)));
  if (device) gst_element_set_context(get(), make_device_context(std::move(device)).get());
}

Pipeline::~Pipeline() { set_state(GST_STATE_NULL); }

GstElement* Pipeline::operator[](const char* name) const {
  GstElement* element = gst_bin_get_by_name(GST_BIN(get()), name);
  if (element == nullptr) throw std::runtime_error{std::string{"No element "} + name};
  gst_object_unref(element);
  return element;
}

void Pipeline::on_buffer(const char* sink, std::function<void(GstBuffer*)> function) {
  const auto handoff = +[](GstElement*, GstBuffer* buffer, GstPad*, gpointer handler) {
    (*static_cast<std::function<void(GstBuffer*)>*>(handler))(buffer);
  };
  g_object_set((*this)[sink], "signal-handoffs", TRUE, "enable-last-sample", FALSE, nullptr);
  g_signal_connect((*this)[sink], "handoff", G_CALLBACK(handoff),
                   &handlers_.emplace_back(std::move(function)));
}

GstStateChangeReturn Pipeline::set_state(GstState state) {
  return gst_element_set_state(get(), state);
}

bool Pipeline::reach(GstState state) {
  set_state(state);
  const GstStateChangeReturn result = gst_element_get_state(get(), nullptr, nullptr, kPatience);
  return result == GST_STATE_CHANGE_SUCCESS || result == GST_STATE_CHANGE_NO_PREROLL;
}

MessagePtr Pipeline::pop(int types, GstClockTime timeout) const {
  const ObjectPtr<GstBus> bus{gst_element_get_bus(get())};
  return MessagePtr{
      gst_bus_timed_pop_filtered(bus.get(), timeout, static_cast<GstMessageType>(types))};
}

std::string Pipeline::outcome() const {
  const MessagePtr message = pop(GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (!message) return "Neither EOS nor an error came";
  return GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS ? "" : text_of(message.get());
}

std::string Pipeline::run() {
  set_state(GST_STATE_PLAYING);
  return outcome();
}

std::uint64_t Pipeline::stat(const char* stage, const char* field) const {
  GstStructure* stats = nullptr;
  g_object_get((*this)[stage], "stats", &stats, nullptr);
  guint64 value = 0;
  if (!gst_structure_get_uint64(StructurePtr{stats}.get(), field, &value)) {
    throw std::runtime_error{std::string{"No statistic "} + field};
  }
  return value;
}

}  // namespace cudachunk::test

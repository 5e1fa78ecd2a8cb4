#include "plugins/elements/infer/further_pads.hpp"

#include <algorithm>

#include "plugins/format/caps.hpp"
#include "plugins/format/format.hpp"
#include "plugins/stream/metadata.hpp"
#include "plugins/stream/segments.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

constexpr std::string_view kPrefix = "src_";

// The worst failure, else the best result. Failures are the lower numbers.
GstFlowReturn combined(GstFlowReturn first, GstFlowReturn second) {
  for (const GstFlowReturn harmless : {GST_FLOW_NOT_LINKED, GST_FLOW_EOS}) {
    if (first == harmless) return second == GST_FLOW_NOT_LINKED ? first : second;
    if (second == harmless) return first;
  }
  return std::min(first, second);
}

}  // namespace

GstPad* FurtherPads::request(const char* name) {
  if (name == nullptr || !std::string_view{name}.starts_with(kPrefix) ||
      g_str_equal(name, "src_%s"))
    return nullptr;
  std::unique_lock lock{mutex_};
  if (started_) return nullptr;
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element_, "src_%s"), name);
  gst_pad_use_fixed_caps(pad);
  pads_.emplace_back(GST_PAD(gst_object_ref_sink(pad)));
  lock.unlock();
  if (gst_element_add_pad(element_, pad)) return pad;
  lock.lock();
  std::erase_if(pads_, [&](const auto& own) { return own.get() == pad; });
  return nullptr;
}

void FurtherPads::release(GstPad* pad) {
  gst_element_remove_pad(element_, pad);
  const std::scoped_lock lock{mutex_};
  if (!started_) std::erase_if(pads_, [&](const auto& own) { return own.get() == pad; });
}

std::vector<ObjectPtr<GstPad>> FurtherPads::pads() const {
  const std::scoped_lock lock{mutex_};
  std::vector<ObjectPtr<GstPad>> copies;
  copies.reserve(pads_.size());
  for (const auto& pad : pads_) copies.push_back(share(pad.get()));
  return copies;
}

std::vector<std::string> FurtherPads::names() const {
  std::vector<std::string> names;
  for (const auto& pad : pads()) names.emplace_back(GST_PAD_NAME(pad.get()) + kPrefix.size());
  return names;
}

void FurtherPads::start() {
  const std::scoped_lock lock{mutex_};
  started_ = true;
}

void FurtherPads::stop() noexcept {
  const std::scoped_lock lock{mutex_};
  started_ = false;
  std::erase_if(pads_, [&](const auto& pad) {
    return !gst_object_has_as_parent(GST_OBJECT(pad.get()), GST_OBJECT(element_));
  });
  outputs_.clear();
}

void FurtherPads::follow(const kernels::Plan& plan) {
  main_bytes_ = plan.output.bytes;
  outputs_ = plan.further_outputs;
}

EventPtr FurtherPads::translate(GstEvent* event, const Layout& output) const {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    auto tensor = std::get<TensorFormat>(parse_format(caps));
    tensor.type = output.type.value_or(tensor.type);
    tensor.item_dims.resize(tensor.batched ? 1 : 0);
    for (const std::size_t length : output.shape)
      tensor.item_dims.push_back(static_cast<int>(length));
    tensor.per_item = tensor.item_dims.empty();
    tensor.is_stream = tensor.is_stream || tensor.per_item;
    return EventPtr{gst_event_new_caps(to_device_caps(tensor.to_caps().get()).get())};
  }
  if (auto shard = Shard::from_event(event); shard && shard->whole) {
    shard->whole->item_bytes = output.bytes;
    return shard->to_event();
  }
  return convert_byte_segment(EventPtr{gst_event_ref(event)}, [&](std::uint64_t bytes) {
    return bytes / main_bytes_ * output.bytes;
  });
}

void FurtherPads::mirror(GstEvent* event) const {
  const bool is_in_order = GST_EVENT_IS_SERIALIZED(event);
  for (std::size_t index = 0; const auto& pad : pads()) {
    EventPtr own = is_in_order && index < outputs_.size() ? translate(event, outputs_[index++])
                                                          : EventPtr{gst_event_ref(event)};
    gst_pad_push_event(pad.get(), own.release());
  }
}

GstFlowReturn FurtherPads::push(GstPad* main, BufferPtr buffer) const {
  GstFlowReturn flow = GST_FLOW_NOT_LINKED;
  for (const auto& pad : pads()) {
    BufferPtr own = metadata_of(buffer.get());
    if (gst_buffer_n_memory(buffer.get()) > 1) {
      gst_buffer_append_memory(own.get(), gst_buffer_get_memory(buffer.get(), 1));
      gst_buffer_remove_memory(buffer.get(), 1);
    }
    flow = combined(flow, gst_pad_push(pad.get(), own.release()));
  }
  return combined(flow, gst_pad_push(main, buffer.release()));
}

}  // namespace cudachunk

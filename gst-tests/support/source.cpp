#include "gst-tests/support/source.hpp"

#include <algorithm>
#include <stdexcept>

namespace cudachunk::test {
namespace {

ObjectPtr<GstBufferPool> proposed_pool(GstPad* pad, guint size) {
  const CapsPtr caps{gst_pad_get_current_caps(pad)};
  const QueryPtr query{gst_query_new_allocation(caps.get(), TRUE)};
  gst_pad_peer_query(pad, query.get());
  GstBufferPool* proposed = nullptr;
  GstAllocator* allocator = nullptr;
  guint minimum = 0;
  if (gst_query_get_n_allocation_pools(query.get()) != 0) {
    gst_query_parse_nth_allocation_pool(query.get(), 0, &proposed, nullptr, &minimum, nullptr);
  }
  if (gst_query_get_n_allocation_params(query.get()) != 0) {
    gst_query_parse_nth_allocation_param(query.get(), 0, &allocator, nullptr);
  }
  ObjectPtr<GstBufferPool> pool{proposed != nullptr ? proposed : gst_buffer_pool_new()};
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, caps.get(), size, minimum, 0);
  if (const ObjectPtr<GstAllocator> owned{allocator}; owned) {
    gst_buffer_pool_config_set_allocator(config, allocator, nullptr);
  }
  if (!gst_buffer_pool_set_config(pool.get(), config) ||
      !gst_buffer_pool_set_active(pool.get(), TRUE)) {
    throw std::runtime_error{"The proposed pool refuses its configuration"};
  }
  return pool;
}

}  // namespace

Source::Source(GstElement* element)
    : pad_{GST_PAD(gst_object_ref_sink(gst_pad_new("source", GST_PAD_SRC)))} {
  const ObjectPtr<GstPad> sink{gst_element_get_static_pad(element, "sink")};
  if (gst_pad_link(pad(), sink.get()) != GST_PAD_LINK_OK) throw std::runtime_error{"Cannot link"};
  gst_pad_set_active(pad(), TRUE);
}

Source::~Source() {
  if (pool_) gst_buffer_pool_set_active(pool_.get(), FALSE);
}

void Source::start(const std::string& caps) {
  push(gst_event_new_stream_start("test"));
  if (!caps.empty()) set_caps(caps);
  push_segment();
}

bool Source::set_caps(const std::string& caps) {
  const CapsPtr parsed{gst_caps_from_string(caps.c_str())};
  if (!parsed) throw std::runtime_error{"Bad caps: " + caps};
  return push(gst_event_new_caps(parsed.get()));
}

void Source::push_segment() {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  push(gst_event_new_segment(&segment));
}

GstFlowReturn Source::push(ByteView bytes, std::size_t size) {
  GstFlowReturn flow = GST_FLOW_OK;
  for (std::size_t at = 0; at < bytes.size() && flow == GST_FLOW_OK; at += size) {
    flow = push(buffer_of(bytes.subspan(at, std::min(size, bytes.size() - at))));
  }
  return flow;
}

void Source::drain() { gst_pad_peer_query(pad(), QueryPtr{gst_query_new_drain()}.get()); }

void Source::flush() {
  push(gst_event_new_flush_start());
  push(gst_event_new_flush_stop(TRUE));
  push_segment();
}

BufferPtr Source::acquire(std::size_t size) {
  if (!pool_) pool_ = proposed_pool(pad(), static_cast<guint>(size));
  GstBuffer* buffer = nullptr;
  if (gst_buffer_pool_acquire_buffer(pool_.get(), &buffer, nullptr) != GST_FLOW_OK) {
    throw std::runtime_error{"The proposed pool gives no buffer"};
  }
  return BufferPtr{buffer};
}

}  // namespace cudachunk::test

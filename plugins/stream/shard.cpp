#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

constexpr const char* kShard = "cudachunk-shard";
constexpr const char* kCutting = "cudachunk-cutting";
constexpr const char* kFileStart = "cudachunk-file-start";
constexpr const char* kLocalRank = "cudachunk-local-rank";

QueryPtr new_query(const char* name) {
  return QueryPtr{gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(name))};
}

bool asks(GstQuery* query, const char* name) {
  return GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && gst_query_get_structure(query) != nullptr &&
         gst_structure_has_name(gst_query_get_structure(query), name);
}

}  // namespace

std::optional<Shard> Shard::from_event(GstEvent* event) {
  Shard shard;
  const bool found =
      gst_event_has_name(event, kShard) &&
      gst_structure_get(gst_event_get_structure(event), "index", G_TYPE_UINT, &shard.index, "count",
                        G_TYPE_UINT, &shard.count, "first", G_TYPE_UINT64, &shard.first, nullptr);
  return found ? std::optional{shard} : std::nullopt;
}

EventPtr Shard::to_event() const {
  return EventPtr{gst_event_new_custom(
      GST_EVENT_CUSTOM_DOWNSTREAM_STICKY,
      gst_structure_new(kShard, "index", G_TYPE_UINT, index, "count", G_TYPE_UINT, count, "first",
                        G_TYPE_UINT64, first, nullptr))};
}

std::optional<Cutting> ask_cutting(GstPad* src_pad, GstCaps* caps) {
  const QueryPtr query = new_query(kCutting);
  if (caps != nullptr)
    gst_structure_set(gst_query_writable_structure(query.get()), "caps", GST_TYPE_CAPS, caps,
                      nullptr);
  Cutting cutting{};
  gboolean agrees = FALSE;
  if (!gst_pad_peer_query(src_pad, query.get())) return std::nullopt;
  const GstStructure* answer = gst_query_get_structure(query.get());
  if (!gst_structure_get(answer, "item-bytes", G_TYPE_UINT64, &cutting.item_bytes, "chunk-bytes",
                         G_TYPE_UINT64, &cutting.chunk_bytes, "agrees", G_TYPE_BOOLEAN, &agrees,
                         nullptr))
    return std::nullopt;
  cutting.type = gst_structure_get_string(answer, "type");
  cutting.agrees = agrees != FALSE;
  return cutting;
}

bool asks_cutting(GstQuery* query) { return asks(query, kCutting); }

void answer_cutting(GstQuery* query, const std::function<Cutting(const GstCaps*)>& cutting_of) {
  const GValue* caps = gst_structure_get_value(gst_query_get_structure(query), "caps");
  const Cutting cutting = cutting_of(caps != nullptr ? gst_value_get_caps(caps) : nullptr);
  gst_structure_set(gst_query_writable_structure(query), "item-bytes", G_TYPE_UINT64,
                    cutting.item_bytes, "chunk-bytes", G_TYPE_UINT64, cutting.chunk_bytes, "type",
                    G_TYPE_STRING, cutting.type.c_str(), "agrees", G_TYPE_BOOLEAN,
                    static_cast<gboolean>(cutting.agrees), nullptr);
}

std::optional<FileStart> ask_file_start(GstPad* source) {
  const QueryPtr query = new_query(kFileStart);
  gboolean is_raw = FALSE;
  GstBuffer* raw = nullptr;
  FileStart start{};
  if (!gst_pad_query(source, query.get()) ||
      !gst_structure_get(gst_query_get_structure(query.get()), "raw", G_TYPE_BOOLEAN, &is_raw,
                         "size", G_TYPE_UINT64, &start.size, "head", GST_TYPE_BUFFER, &raw,
                         nullptr))
    return std::nullopt;
  const BufferPtr head{raw};
  start.is_raw = is_raw != FALSE;
  start.head.resize(gst_buffer_get_size(head.get()));
  gst_buffer_extract(head.get(), 0, start.head.data(), start.head.size());
  return start;
}

bool asks_file_start(GstQuery* query) { return asks(query, kFileStart); }

void answer_file_start(GstQuery* query, const FileStart& start) {
  const BufferPtr head{start.head.empty()
                           ? gst_buffer_new()
                           : gst_buffer_new_memdup(start.head.data(), start.head.size())};
  gst_structure_set(gst_query_writable_structure(query), "raw", G_TYPE_BOOLEAN,
                    static_cast<gboolean>(start.is_raw), "size", G_TYPE_UINT64, start.size, "head",
                    GST_TYPE_BUFFER, head.get(), nullptr);
}

unsigned ask_local_rank(GstPad* sink_pad) {
  unsigned rank = 0;
  if (const QueryPtr query = new_query(kLocalRank); gst_pad_peer_query(sink_pad, query.get()))
    gst_structure_get_uint(gst_query_get_structure(query.get()), "rank", &rank);
  return rank;
}

bool asks_local_rank(GstQuery* query) { return asks(query, kLocalRank); }

void answer_local_rank(GstQuery* query, unsigned rank) {
  gst_structure_set(gst_query_writable_structure(query), "rank", G_TYPE_UINT, rank, nullptr);
}

}  // namespace cudachunk

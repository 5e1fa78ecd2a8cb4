#include "plugins/stream/shard.hpp"

namespace cudachunk {
namespace {

constexpr const char* kShard = "cudachunk-shard";
constexpr const char* kCutting = "cudachunk-cutting";
constexpr const char* kLocalRank = "cudachunk-local-rank";

// Null if nobody answers.
QueryPtr ask(GstPad* pad, const char* name) {
  QueryPtr query{gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(name))};
  return gst_pad_peer_query(pad, query.get()) ? std::move(query) : nullptr;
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

std::optional<Cutting> ask_cutting(GstPad* src_pad) {
  const QueryPtr query = ask(src_pad, kCutting);
  Cutting cutting{};
  const bool found = query && gst_structure_get(gst_query_get_structure(query.get()), "item-bytes",
                                                G_TYPE_UINT64, &cutting.item_bytes, "chunk-bytes",
                                                G_TYPE_UINT64, &cutting.chunk_bytes, nullptr);
  return found ? std::optional{cutting} : std::nullopt;
}

bool asks_cutting(GstQuery* query) { return asks(query, kCutting); }

void answer_cutting(GstQuery* query, const Cutting& cutting) {
  gst_structure_set(gst_query_writable_structure(query), "item-bytes", G_TYPE_UINT64,
                    cutting.item_bytes, "chunk-bytes", G_TYPE_UINT64, cutting.chunk_bytes, nullptr);
}

unsigned ask_local_rank(GstPad* sink_pad) {
  unsigned rank = 0;
  if (const QueryPtr query = ask(sink_pad, kLocalRank))
    gst_structure_get_uint(gst_query_get_structure(query.get()), "rank", &rank);
  return rank;
}

bool asks_local_rank(GstQuery* query) { return asks(query, kLocalRank); }

void answer_local_rank(GstQuery* query, unsigned rank) {
  gst_structure_set(gst_query_writable_structure(query), "rank", G_TYPE_UINT, rank, nullptr);
}

}  // namespace cudachunk

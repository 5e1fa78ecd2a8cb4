#include "plugins/stream/shard.hpp"

#include <algorithm>

namespace cudachunk {
namespace {

constexpr const char* kShard = "cudachunk-shard";
constexpr const char* kCutting = "cudachunk-cutting";
constexpr const char* kFileStart = "cudachunk-file-start";
constexpr const char* kFiles = "cudachunk-files";
constexpr const char* kOutline = "cudachunk-outline";
constexpr const char* kSlicing = "cudachunk-slicing";
constexpr const char* kMaxDelay = "cudachunk-max-delay";
constexpr const char* kLocalRank = "cudachunk-local-rank";

QueryPtr new_query(const char* name) {
  return QueryPtr{gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(name))};
}

bool asks(GstQuery* query, const char* name) {
  return GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM && gst_query_get_structure(query) != nullptr &&
         gst_structure_has_name(gst_query_get_structure(query), name);
}

std::optional<Shard> read_shard(const GstStructure* fields) {
  Shard shard;
  if (!gst_structure_get(fields, "index", G_TYPE_UINT, &shard.index, "count", G_TYPE_UINT,
                         &shard.count, "first", G_TYPE_UINT64, &shard.first, nullptr))
    return std::nullopt;
  if (Whole whole; gst_structure_get(
          fields, "whole-items", G_TYPE_UINT64, &whole.items, "item-bytes", G_TYPE_UINT64,
          &whole.item_bytes, "grain", G_TYPE_UINT64, &whole.grain, "begin", G_TYPE_UINT64,
          &shard.items.first, "end", G_TYPE_UINT64, &shard.items.end, nullptr)) {
    whole.batched = gst_structure_has_field(fields, "batched") != FALSE;
    shard.whole = whole;
  }
  if (Interval items; gst_structure_get(fields, "downloaded-begin", G_TYPE_UINT64, &items.first,
                                        "downloaded-end", G_TYPE_UINT64, &items.end, nullptr))
    shard.downloaded = items;
  return shard;
}

void write_shard(GstStructure* fields, const Shard& shard) {
  gst_structure_set(fields, "index", G_TYPE_UINT, shard.index, "count", G_TYPE_UINT, shard.count,
                    "first", G_TYPE_UINT64, shard.first, nullptr);
  if (const auto& items = shard.downloaded)
    gst_structure_set(fields, "downloaded-begin", G_TYPE_UINT64, items->first, "downloaded-end",
                      G_TYPE_UINT64, items->end, nullptr);
  if (!shard.whole) return;
  gst_structure_set(fields, "whole-items", G_TYPE_UINT64, shard.whole->items, "item-bytes",
                    G_TYPE_UINT64, shard.whole->item_bytes, "grain", G_TYPE_UINT64,
                    shard.whole->grain, "begin", G_TYPE_UINT64, shard.items.first, "end",
                    G_TYPE_UINT64, shard.items.end, nullptr);
  if (shard.whole->batched) gst_structure_set(fields, "batched", G_TYPE_BOOLEAN, TRUE, nullptr);
}

}  // namespace

Interval Whole::in_grains(Interval wanted) const {
  const std::uint64_t first = wanted.first / grain * grain;
  const std::uint64_t end = wanted.empty() ? first : kernels::parts_of(wanted.end, grain) * grain;
  return Interval{first, end}.within({0, items});
}

std::optional<Shard> Shard::from_event(GstEvent* event) {
  return gst_event_has_name(event, kShard) ? read_shard(gst_event_get_structure(event))
                                           : std::nullopt;
}

EventPtr Shard::to_event() const {
  GstStructure* fields = gst_structure_new_empty(kShard);
  write_shard(fields, *this);
  return EventPtr{gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM_STICKY, fields)};
}

void Shard::set_items(Interval part) {
  items = part;
  first = kernels::parts_of(part.first, whole && whole->batched ? whole->grain : 1);
}

Interval Shard::share() const {
  if (!whole) return {};
  const auto start_of = [&](unsigned number) {
    const std::uint64_t grains = kernels::parts_of(whole->items, whole->grain);
    return std::min(gst_util_uint64_scale(grains, number, count) * whole->grain, whole->items);
  };
  return {start_of(index), start_of(index + 1)};
}

std::optional<Outline> ask_outline(GstPad* source) {
  const QueryPtr query = new_query(kOutline);
  if (!gst_pad_query(source, query.get())) return std::nullopt;
  const GstStructure* answer = gst_query_get_structure(query.get());
  GstCaps* caps = nullptr;
  gst_structure_get(answer, "caps", GST_TYPE_CAPS, &caps, nullptr);
  return Outline{CapsPtr{caps}, read_shard(answer).value_or(Shard{})};
}

bool asks_outline(GstQuery* query) { return asks(query, kOutline); }

void answer_outline(GstQuery* query, const Outline& outline) {
  GstStructure* answer = gst_query_writable_structure(query);
  write_shard(answer, outline.shard);
  if (outline.caps) gst_structure_set(answer, "caps", GST_TYPE_CAPS, outline.caps.get(), nullptr);
}

bool ask_slicing(GstPad* src_pad) {
  return gst_pad_peer_query(src_pad, new_query(kSlicing).get()) != FALSE;
}

bool asks_slicing(GstQuery* query) { return asks(query, kSlicing); }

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

std::vector<std::string> ask_files(GstPad* source) {
  std::vector<std::string> files;
  const QueryPtr query = new_query(kFiles);
  if (!gst_pad_query(source, query.get())) return files;
  const GValue* list = gst_structure_get_value(gst_query_get_structure(query.get()), "files");
  for (const auto* file = static_cast<const char* const*>(g_value_get_boxed(list));
       *file != nullptr; ++file)
    files.emplace_back(*file);
  return files;
}

bool asks_files(GstQuery* query) { return asks(query, kFiles); }

void answer_files(GstQuery* query, const std::vector<std::string>& files) {
  std::vector<const char*> list(files.size() + 1);
  std::ranges::transform(files, list.begin(), &std::string::c_str);
  gst_structure_set(gst_query_writable_structure(query), "files", G_TYPE_STRV, list.data(),
                    nullptr);
}

GstClockTime ask_max_delay(GstPad* sink_pad) {
  guint64 delay = 0;
  if (const QueryPtr query = new_query(kMaxDelay); gst_pad_peer_query(sink_pad, query.get()))
    gst_structure_get_uint64(gst_query_get_structure(query.get()), "delay", &delay);
  return delay;
}

bool asks_max_delay(GstQuery* query) { return asks(query, kMaxDelay); }

void answer_max_delay(GstQuery* query, GstClockTime delay) {
  gst_structure_set(gst_query_writable_structure(query), "delay", G_TYPE_UINT64, delay, nullptr);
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

#include "plugins/elements/upload/sniffer.hpp"

#include "plugins/elements/upload/signatures.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/stream/neighbours.hpp"
#include "plugins/stream/shard.hpp"

namespace cudachunk {

Sniffer::Sniffer(GstPad* sink_pad, bool strict) : strict_{strict} {
  const auto sources = byte_sources_of(sink_pad);
  if (sources.size() != 1) return;
  if (const auto start = ask_file_start(sources.front().get())) {
    size_ = start->size;
    head_ = start->head;
    if (!start->is_raw) judge();
    done_ = start->is_raw || !head_.empty();
  } else if (gint64 bytes = 0;
             gst_pad_query_duration(sources.front().get(), GST_FORMAT_BYTES, &bytes) && bytes > 0) {
    size_ = bytes;
  }
}

// Data is not held back for it, so a head that comes in small pieces is judged as it grows.
void Sniffer::check(GstBuffer* buffer) {
  const std::size_t seen = head_.size();
  if (done_ || gst_buffer_get_size(buffer) == 0) return;
  head_.resize(kHeadBytes);
  head_.resize(seen + gst_buffer_extract(buffer, 0, &head_[seen], kHeadBytes - seen));
  done_ = head_.size() == kHeadBytes;
  if (done_ || head_.size() >= 2 * judged_) judge();
}

void Sniffer::finish() {
  if (!done_ && judged_ != head_.size()) judge();
}

void Sniffer::judge() {
  judged_ = head_.size();
  const std::string kind = recognise_file(head_, size_);
  if (kind.empty()) return;
  done_ = true;
  if (strict_) {
    throw FormatError{"The input is " + kind +
                      ". To take the bytes as samples all the same, set type, "
                      "or offset=0 on cudachunkfilesrc."};
  }
  warn_user("All of the input is taken as samples because type is set, but it is " + kind +
            ". If it is raw after all, set offset=0 on cudachunkfilesrc.");
}

}  // namespace cudachunk

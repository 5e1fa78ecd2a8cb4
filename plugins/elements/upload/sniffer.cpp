#include "plugins/elements/upload/sniffer.hpp"

#include <string_view>

#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

constexpr std::size_t kHeadBytes = 12;

const char* diagnosis(std::string_view head) {
  if (head.starts_with("\x93NUMPY")) {
    return "a NumPy .npy file, with a header. Read it with cudachunkfilesrc";
  }
  if ((head.starts_with("RIFF") || head.starts_with("RIFX") || head.starts_with("RF64")) &&
      head.size() == kHeadBytes && head.ends_with("WAVE")) {
    return "a WAV file, with a header. Put wavparse before cudaupload";
  }
  // The three highest bits of gzip's flags are reserved.
  if (head.starts_with("\x1f\x8b\x08") && head.size() > 3 && (head[3] & 0xe0) == 0) {
    return "compressed with gzip. Unpack it first, or pipe it from zcat into fdsrc";
  }
  return nullptr;
}

}  // namespace

void Sniffer::check(GstBuffer* buffer) {
  const std::size_t seen = head_.size();
  if (seen == kHeadBytes || gst_buffer_get_size(buffer) == 0) return;
  head_.resize(kHeadBytes);
  head_.resize(seen + gst_buffer_extract(buffer, 0, &head_[seen], kHeadBytes - seen));
  if (const char* text = diagnosis(head_)) {
    throw FormatError{std::string{"The input is "} + text +
                      ". To take the bytes as samples all the same, set type."};
  }
}

}  // namespace cudachunk

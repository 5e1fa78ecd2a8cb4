#include "plugins/elements/upload/large_reads.hpp"

#include <algorithm>

#include "kernels/runtime/log.hpp"

namespace cudachunk {
namespace {

constexpr guint kDefaultBlocksize = 4096;

// Enough to be worth a system call, and within what one read can ask for. One thread reads faster
// into memory that stays in its core's cache, so reads are no longer unless chunk-size asks for it.
guint read_size(const UploadSettings& settings, const Format& format) {
  constexpr std::size_t kLeast = std::size_t{1} << 20;
  constexpr std::size_t kMost = std::size_t{1} << 30;
  const bool by_default = settings.chunk_size == UploadSettings{}.chunk_size;
  const std::size_t step = by_default ? unit_bytes(format) : settings.chunk_bytes(format);
  return static_cast<guint>(std::min((kLeast + step - 1) / step * step, kMost));
}

guint blocksize_of(GstElement* source) {
  guint blocksize = 0;
  g_object_get(source, "blocksize", &blocksize, nullptr);
  return blocksize;
}

bool is_plain_filesrc(GstElement* source) {
  if (!g_str_equal(G_OBJECT_TYPE_NAME(source), "GstFileSrc")) return false;
  int buffers = -1;
  gchar* raw = nullptr;
  g_object_get(source, "num-buffers", &buffers, "location", &raw, nullptr);
  const StringPtr location{raw};
  // With num-buffers the block size decides how much is read, and on a pipe how long data waits.
  return blocksize_of(source) == kDefaultBlocksize && buffers < 0 && location &&
         g_file_test(location.get(), G_FILE_TEST_IS_REGULAR);
}

}  // namespace

LargeReads::LargeReads(GstPad* sink_pad, const UploadSettings& settings, const Format& format) {
  const ObjectPtr<GstPad> peer{gst_pad_get_peer(sink_pad)};
  ObjectPtr<GstElement> source{peer ? gst_pad_get_parent_element(peer.get()) : nullptr};
  if (!source || !is_plain_filesrc(source.get())) return;
  source_ = std::move(source);
  blocksize_ = read_size(settings, format);
  log_info("Raising filesrc's blocksize to " + std::to_string(blocksize_) +
           ", as it was left at its default");
  g_object_set(source_.get(), "blocksize", blocksize_, nullptr);
}

LargeReads::~LargeReads() {
  if (source_ && blocksize_of(source_.get()) == blocksize_)
    g_object_set(source_.get(), "blocksize", kDefaultBlocksize, nullptr);
}

}  // namespace cudachunk

#include "plugins/elements/upload/large_reads.hpp"

#include <algorithm>

#include "kernels/runtime/log.hpp"

namespace cudachunk {
namespace {

constexpr guint kDefaultBlocksize = 4096;

// Whole chunks, enough of them to be worth a system call, and within what one read can ask for.
guint read_size(std::size_t chunk_bytes) {
  constexpr std::size_t kLeast = std::size_t{1} << 20;
  constexpr std::size_t kMost = std::size_t{1} << 30;
  return static_cast<guint>(
      std::min((kLeast + chunk_bytes - 1) / chunk_bytes * chunk_bytes, kMost));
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

LargeReads::LargeReads(GstPad* sink_pad, std::size_t chunk_bytes) {
  const ObjectPtr<GstPad> peer{gst_pad_get_peer(sink_pad)};
  ObjectPtr<GstElement> source{peer ? gst_pad_get_parent_element(peer.get()) : nullptr};
  if (!source || !is_plain_filesrc(source.get())) return;
  source_ = std::move(source);
  blocksize_ = read_size(chunk_bytes);
  log_info("Raising filesrc's blocksize to " + std::to_string(blocksize_) +
           ", as it was left at its default");
  g_object_set(source_.get(), "blocksize", blocksize_, nullptr);
}

LargeReads::~LargeReads() {
  if (source_ && blocksize_of(source_.get()) == blocksize_)
    g_object_set(source_.get(), "blocksize", kDefaultBlocksize, nullptr);
}

}  // namespace cudachunk

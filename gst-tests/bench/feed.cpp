#include "gst-tests/bench/feed.hpp"

#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "gst-tests/support/reference.hpp"

namespace cudachunk::bench {
namespace {

// A verifying pass covers this much of the input.
constexpr std::size_t kVerified = 512 * kMiB;

ByteView expected_output(bool rgba, int times) {
  static std::map<std::pair<bool, int>, Bytes> known;
  Bytes& expected = known[{rgba, times}];
  if (expected.empty()) {
    const ByteView input = heap_input().first(kVerified);
    expected = scaled(input, rgba ? SampleType::kUint8 : SampleType::kFloat32, 1 << times);
    for (std::size_t alpha = 3; rgba && alpha < input.size(); alpha += 4)
      expected[alpha] = input[alpha];
  }
  return expected;
}

}  // namespace

const char* to_string(From from) { return from == From::kPool ? "our allocator" : "heap"; }

std::string rgba_caps(std::size_t bytes) {
  const std::size_t width = bytes > 4 * kMiB ? 4096 : 1024;
  return "video/x-raw,format=RGBA,framerate=0/1,width=" + std::to_string(width) +
         ",height=" + std::to_string(bytes / 4 / width);
}

std::uint64_t checksum(ByteView bytes) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at + sizeof sum <= bytes.size(); at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    sum += word;
  }
  return sum;
}

Feed::Feed(Spec spec)
    : spec_{std::move(spec)},
      pipeline_{"identity name=first ! " + spec_.chain + " ! fakesink name=sink async=false"} {
  pipeline_.on_buffer("sink", [this](GstBuffer* buffer) { consume(buffer); });
  if (!pipeline_.reach(GST_STATE_PLAYING)) throw std::runtime_error{pipeline_.outcome()};
  source_.start(spec_.caps);
}

Feed::~Feed() { pipeline_.set_state(GST_STATE_NULL); }

void Feed::consume(GstBuffer* buffer) {
  const Mapped mapped{buffer};
  const ByteView bytes = mapped.bytes();
  checksum_ += spec_.touch_all ? checksum(bytes) : bytes.back();
  if (bytes_out_ + bytes.size() <= expected_.size() && wrong_.empty()) {
    wrong_ = difference(bytes, expected_.subspan(bytes_out_, bytes.size()));
  }
  if (hash_) {
    const std::string_view text{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    hash_ = *hash_ * 31 + std::hash<std::string_view>{}(text);
  }
  bytes_out_ += bytes.size();
  {
    const std::scoped_lock lock{mutex_};
    out_at_ = Clock::now();
  }
  came_out_.notify_one();
}

void Feed::push_one(std::size_t index, bool rewrite) {
  const std::size_t size = spec_.buffer_bytes;
  const ByteView data = heap_input().subspan(index % (heap_input().size() / size) * size, size);
  BufferPtr buffer = spec_.from == From::kPool ? source_.acquire(size) : buffer_over(data);
  if (spec_.from == From::kPool) {
    const Mapped mapped{buffer.get(), GST_MAP_WRITE};
    if (filled_.insert(gst_buffer_peek_memory(buffer.get(), 0)).second || rewrite) {
      std::memcpy(mapped.bytes().data(), data.data(), size);
    }
  }
  GST_BUFFER_PTS(buffer.get()) = time_ += GST_MSECOND;
  if (source_.push(std::move(buffer)) != GST_FLOW_OK) {
    const MessagePtr error = pipeline_.pop(GST_MESSAGE_ERROR, 0);
    throw std::runtime_error{error ? text_of(error.get()) : "The chain refuses data"};
  }
}

// `more` is asked with the bytes pushed so far.
std::size_t Feed::push(const std::function<bool(std::size_t)>& more, bool rewrite) {
  bytes_out_ = 0;
  std::size_t count = 0;
  while (more(count * spec_.buffer_bytes)) push_one(count++, rewrite);
  source_.drain();
  if (bytes_out_ != count * spec_.buffer_bytes)
    throw std::runtime_error{"Bytes were lost or added"};
  return bytes_out_;
}

double Feed::pass() {
  return rate_of(spec_.pass_bytes, [&] {
    push([&](std::size_t bytes) { return bytes < spec_.pass_bytes; }, spec_.touch_all);
  });
}

std::size_t Feed::push_until(Clock::time_point end) {
  return push([&](std::size_t) { return Clock::now() < end; }, spec_.touch_all);
}

Clock::time_point Feed::round_trip() {
  std::unique_lock lock{mutex_};
  out_at_.reset();
  lock.unlock();
  push_one(0, false);
  lock.lock();
  came_out_.wait(lock, [&] { return out_at_.has_value(); });
  return out_at_.value_or(Clock::now());
}

void Feed::verify(int times) {
  expected_ = expected_output(spec_.caps.starts_with("video"), times);
  push([&](std::size_t bytes) { return bytes < std::min(kVerified, spec_.pass_bytes); }, true);
  expected_ = {};
  require_same(spec_.chain, wrong_);
}

std::size_t Feed::fingerprint(std::size_t buffers) {
  hash_ = 0;
  push([&](std::size_t bytes) { return bytes < buffers * spec_.buffer_bytes; }, true);
  return std::exchange(hash_, std::nullopt).value_or(0);
}

}  // namespace cudachunk::bench

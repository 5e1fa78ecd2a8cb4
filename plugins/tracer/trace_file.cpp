#include "plugins/tracer/trace_file.hpp"

#include <cerrno>

#include "plugins/tracer/text.hpp"

namespace cudachunk::tracer {
namespace {

// Viewers accept an array that lacks its end, so a killed program leaves a usable trace too.
constexpr std::string_view kEnd = "\n]\n";

std::string microseconds(Clock::duration time) {
  return decimal(std::chrono::duration<double, std::micro>{time}.count(), 3);
}

std::string slice_name(const Span& span) {
  switch (span.activity) {
    case Activity::kDevice:
      return "chunk " + std::to_string(span.chunk);
    case Activity::kSource:
      return "source";
    case Activity::kStaging:
      return "staging";
    case Activity::kSink:
      return "sink";
    case Activity::kWait:
      break;
  }
  return "wait";
}

}  // namespace

TraceFile::TraceFile(std::string path)
    : path_{std::move(path)}, file_{std::fopen(path_.c_str(), "we")} {
  if (!file_) give_up();
  write("[");
  checkpoint();
}

TraceFile::~TraceFile() {
  write(std::string{kEnd});
  if (file_ && std::fflush(file_.get()) != 0) give_up();
}

void TraceFile::name_pipeline(int pipeline, const std::string& name) {
  add_event({pipeline, 0},
            R"("ph":"M","name":"process_name","args":{"name":)" + json_string(name) + '}');
}

void TraceFile::name_track(Place place, const std::string& name) {
  add_event(place, R"("ph":"M","name":"thread_name","args":{"name":)" + json_string(name) + '}');
}

void TraceFile::add(Place place, const Span& span) {
  add_event(place, R"("ph":"X","name":")" + slice_name(span) + R"(","ts":)" +
                       microseconds(span.begin - origin_) + R"(,"dur":)" +
                       microseconds(span.end - span.begin) + R"(,"args":{"bytes":)" +
                       std::to_string(span.bytes) + '}');
}

void TraceFile::checkpoint() {
  // In a pipe the end could not be taken back, so it is left to the destructor.
  const long end = file_ ? std::ftell(file_.get()) : -1;
  if (end >= 0) write(std::string{kEnd});
  if (file_ && (std::fflush(file_.get()) != 0 ||
                (end >= 0 && std::fseek(file_.get(), end, SEEK_SET) != 0))) {
    give_up();
  }
}

void TraceFile::add_event(Place place, const std::string& fields) {
  write(separator_ + ("\n{\"pid\":" + std::to_string(place.pipeline)) +
        ",\"tid\":" + std::to_string(place.track) + ',' + fields + '}');
  separator_ = ",";
}

void TraceFile::write(const std::string& text) {
  if (file_ && std::fputs(text.c_str(), file_.get()) == EOF) give_up();
}

void TraceFile::give_up() {
  const char* reason = g_strerror(errno);
  tell("cannot write " + printable(path_) + ": " + reason);
  file_.reset();
}

}  // namespace cudachunk::tracer

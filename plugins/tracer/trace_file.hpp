#pragma once

#include <cstdio>
#include <string>

#include "kernels/runtime/timing/timeline.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::tracer {

/// Writes Chrome's trace-event format as the events come, and keeps none of them.
/// If the file cannot be written it says so once, and does nothing further.
class TraceFile : Immovable {
 public:
  /// A process and a thread in the format's terms; a pipeline and a track in ours.
  struct Place {
    int pipeline;
    int track;
  };

  explicit TraceFile(std::string path);
  ~TraceFile();

  void name_pipeline(int pipeline, const std::string& name);
  void name_track(Place place, const std::string& name);
  void add(Place place, const Span& span);

  /// Makes the file whole as it stands. Applications need not end by calling gst_deinit().
  void checkpoint();

 private:
  static void close(std::FILE* file) { static_cast<void>(std::fclose(file)); }

  void add_event(Place place, const std::string& fields);
  void write(const std::string& text);
  void give_up();

  std::string path_;
  Owned<std::FILE, close> file_;
  Clock::time_point origin_ = Clock::now();
  const char* separator_ = "";
};

}  // namespace cudachunk::tracer

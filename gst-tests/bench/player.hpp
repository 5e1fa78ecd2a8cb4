#pragma once

#include <functional>
#include <stdexcept>
#include <utility>

#include "gst-tests/bench/measure.hpp"
#include "gst-tests/support/pipeline.hpp"

namespace cudachunk::bench {

/// A line that reads a file of 1 GiB.
class Player {
 public:
  struct HasSink {};

  /// Adds a sink that maps every buffer.
  explicit Player(
      const std::string& line, std::function<void(ByteView)> look = [](ByteView) {})
      : pipeline_{line + " ! fakesink name=sink"} {
    pipeline_.on_buffer(
        "sink", [look = std::move(look)](GstBuffer* buffer) { look(Mapped{buffer}.bytes()); });
  }
  Player(const std::string& line, HasSink /*tag*/) : pipeline_{line} {}

  /// GB/s. The first pass starts the pipeline, and later ones seek back.
  double pass() {
    return rate_of(kGiB, [&] {
      if (std::exchange(started_, true) &&
          !gst_element_seek_simple(pipeline_.get(), GST_FORMAT_BYTES, GST_SEEK_FLAG_FLUSH, 0)) {
        throw std::runtime_error{"Cannot seek"};
      }
      require_same("The file's pipeline", pipeline_.run());
    });
  }

 private:
  Pipeline pipeline_;
  bool started_ = false;
};

}  // namespace cudachunk::bench

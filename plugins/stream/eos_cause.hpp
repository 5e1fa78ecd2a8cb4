#pragma once

#include <atomic>
#include <memory>

#include "plugins/stream/bus_watch.hpp"

namespace cudachunk {

/// Tells why a stream has ended, which its EOS does not. It must live from the start.
class EosCause {
 public:
  explicit EosCause(GstElement* element);

  /// Whether any element of the pipeline has posted an error. A source answers one with EOS.
  [[nodiscard]] bool is_error() const;

  /// Whether the application ended it before its data did, as gst-launch-1.0 -e does on Ctrl-C.
  /// Behind a pipe it may take a moment, so ask only if the end is uneven.
  [[nodiscard]] bool is_application() const;

 private:
  struct Seen {
    std::atomic<bool> error{false};
    std::atomic<bool> interrupt{false};
  };

  GstElement* element_;
  std::shared_ptr<Seen> seen_ = std::make_shared<Seen>();
  BusWatch errors_;
  BusWatch interrupts_;
};

}  // namespace cudachunk

#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "plugins/stream/bus_watch.hpp"

namespace cudachunk {

/// Explains caps that a stage has refused.
///
/// It cannot post an error at that time, because a refusal is how negotiation finds other caps. If
/// it finds none, a source posts "Internal data stream error". This then posts the cause, which is
/// ahead of that error in the bus's queue, but reaches a sync handler after it.
class Refusal {
 public:
  /// At each start. The watch outlasts the stop, because a sync handler such as gst-launch-1.0's
  /// can have the stage stopped before the source's thread has finished posting its error.
  void watch(GstElement* element);

  /// Takes each query to a sink pad. Any thread, as for the next.
  void note(GstPad* pad, GstQuery* query);
  /// Caps were agreed on.
  void forget();

 private:
  struct Refused : Immovable {
    Refused() { g_weak_ref_init(&element, nullptr); }
    ~Refused() { g_weak_ref_clear(&element); }

    GWeakRef element{};
    std::mutex mutex;  // Guards the next two.
    CapsPtr caps;
    CapsPtr taken;  // What the pad takes instead.
  };

  static void explain(GstElement* element, Refused& refused, GstMessage* error);

  std::shared_ptr<Refused> refused_ = std::make_shared<Refused>();
  std::optional<BusWatch> watch_;
};

}  // namespace cudachunk

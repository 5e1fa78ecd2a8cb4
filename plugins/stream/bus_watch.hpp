#pragma once

#include <functional>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Sees the messages of an element's pipeline as they are posted, before the application does.
/// A sync handler that drops one hides it.
class BusWatch : Immovable {
 public:
  /// It runs on the thread that posts, and may outlast the watch by a moment. So it must own what
  /// it uses, and not throw.
  using Handler = std::function<void(GstMessage*)>;

  BusWatch(GstElement* element, GstMessageType type, Handler handler);
  ~BusWatch();

 private:
  ObjectPtr<GstBus> bus_;
  gulong connection_ = 0;
};

}  // namespace cudachunk

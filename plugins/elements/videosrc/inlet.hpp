// Running stock elements outside the pipeline, so that what goes wrong with one file stays there.
#pragma once

#include <functional>
#include <string>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// A sink pad that belongs to no element. Its functions run on the thread that pushes, which must
/// have stopped before the inlet goes.
class Inlet : Immovable {
 public:
  struct Handlers {
    std::function<GstFlowReturn(BufferPtr)> buffer;
    std::function<void(EventPtr)> event;
    std::function<bool(GstQuery*)> query;             ///< If null, any caps are taken.
    std::function<void(const std::string&)> failure;  ///< Takes what the first two throw.
  };

  Inlet(GstPad* source, Handlers handlers);
  ~Inlet();

  [[nodiscard]] GstPad* pad() const noexcept { return pad_.get(); }

 private:
  static Inlet& of(GstPad* pad) { return *static_cast<Inlet*>(gst_pad_get_element_private(pad)); }

  Handlers handlers_;
  ObjectPtr<GstPad> pad_;
};

/// Calls `report` with the text of each error on the bus, on the thread that posts it, and drops
/// every message.
void catch_errors(GstBus* bus, std::function<void(const std::string&)> report);

}  // namespace cudachunk

#pragma once

#include <atomic>
#include <memory>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Tells whether any element of a pipeline has posted an error. A source answers a flow error
/// with EOS, so nothing in the stream itself does.
class ErrorWatch : Immovable {
 public:
  explicit ErrorWatch(GstElement* element);
  ~ErrorWatch();

  [[nodiscard]] bool saw_error() const;

 private:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  GstElement* element_;
  ObjectPtr<GstBus> bus_;
  Flag seen_ =
      std::make_shared<std::atomic<bool>>(false);  // The handler may outlast us by a moment.
  gulong handler_ = 0;
};

}  // namespace cudachunk

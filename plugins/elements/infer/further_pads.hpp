#pragma once

#include <mutex>
#include <span>

#include "kernels/operations/operation.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// The request pads src_NAME of a compute stage, which give its plan's further outputs. Each gets
/// the buffers and events of the pad src, in its own terms.
class FurtherPads {
 public:
  explicit FurtherPads(GstElement* element) : element_{element} {}

  /// Null without a name of its own, or once the element has started. Any thread, as for the next
  /// two.
  [[nodiscard]] GstPad* request(const char* name);
  void release(GstPad* pad);
  /// Each without "src_".
  [[nodiscard]] std::vector<std::string> names() const;

  /// Keeps to the pads that there are now, until stop(). One that is released gets nothing more.
  void start();
  void stop() noexcept;

  /// For the streaming thread, as are the next but for events that are not serialised.
  void follow(const kernels::Plan& plan);
  /// Sends each pad its version of an event that is about to leave src.
  void mirror(GstEvent* event) const;
  /// Pushes the first memory of the buffer on `main`, and each other on its pad. The result is that
  /// of a tee: it ends only when every branch has.
  [[nodiscard]] GstFlowReturn push(GstPad* main, BufferPtr buffer) const;

 private:
  [[nodiscard]] std::vector<ObjectPtr<GstPad>> pads() const;
  [[nodiscard]] EventPtr translate(GstEvent* event, const Layout& output) const;

  GstElement* element_;
  mutable std::mutex mutex_;  // Guards the next two.
  std::vector<ObjectPtr<GstPad>> pads_;
  bool started_ = false;
  std::size_t main_bytes_ = 1;
  std::vector<Layout> outputs_;
};

}  // namespace cudachunk

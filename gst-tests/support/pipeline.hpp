#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::test {

using MessagePtr = Owned<GstMessage, gst_message_unref>;

/// The text of an error or warning.
[[nodiscard]] std::string text_of(GstMessage* message);

/// A launch line, taken to NULL on destruction. Problems with the line itself throw.
class Pipeline : Immovable {
 public:
  /// With a `device`, the line runs on that one.
  explicit Pipeline(const std::string& line, std::shared_ptr<Device> device = nullptr);
  ~Pipeline();

  [[nodiscard]] GstElement* get() const noexcept { return pipeline_.get(); }
  /// An element by name, owned by the pipeline.
  [[nodiscard]] GstElement* operator[](const char* name) const;

  /// Calls `function` with each buffer that the named fakesink renders, on its thread.
  void on_buffer(const char* sink, std::function<void(GstBuffer*)> function);

  GstStateChangeReturn set_state(GstState state);
  /// Also waits for the change to complete.
  [[nodiscard]] bool reach(GstState state);

  /// The next message of these types; null if none comes in time.
  [[nodiscard]] MessagePtr pop(int types, GstClockTime timeout = kPatience) const;
  /// Waits for the end. Returns the first error's text, or nothing after EOS.
  [[nodiscard]] std::string outcome() const;
  /// Plays to the end, and returns the outcome.
  [[nodiscard]] std::string run();

  /// A count from the named stage's `stats`.
  [[nodiscard]] std::uint64_t stat(const char* stage, const char* field) const;

  /// Long enough for a sanitized build on a busy machine; it only turns a hang into a failure.
  static constexpr GstClockTime kPatience = 120 * GST_SECOND;

 private:
  std::list<std::function<void(GstBuffer*)>> handlers_;
  ObjectPtr<GstElement> pipeline_;
};

}  // namespace cudachunk::test

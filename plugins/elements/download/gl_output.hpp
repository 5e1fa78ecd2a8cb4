#pragma once

#include <gst/video/video.h>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

/// Turns frames in host memory into memory:GLMemory, through a glupload of its own. That element
/// finds the GL context as if it stood in the pipeline, and spares us a dependency on OpenGL.
class GlOutput : Immovable {
 public:
  /// `caps` have been pushed on `src_pad`.
  /// @throws FormatError without GStreamer's OpenGL plugin or a display.
  GlOutput(GstPad* src_pad, GstCaps* caps);

  [[nodiscard]] static bool makes(const GstVideoFormatInfo& format);
  [[nodiscard]] bool gives(GstCaps* caps) const { return gst_caps_is_equal(caps, caps_.get()); }

  /// @throws FormatError if glupload refuses the frame.
  [[nodiscard]] BufferPtr convert(BufferPtr frame);

 private:
  static void shut_down(GstElement* element);
  static GlOutput& of(GstPad* tap);
  void connect_tap();

  GstPad* src_pad_;
  CapsPtr caps_;
  BufferPtr result_;
  ObjectPtr<GstPad> feed_;
  ObjectPtr<GstPad> tap_;
  Owned<GstElement, &GlOutput::shut_down> uploader_;  // Last, so that it stops first.
};

}  // namespace cudachunk

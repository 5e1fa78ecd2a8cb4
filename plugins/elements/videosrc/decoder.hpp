#pragma once

#include <vector>

#include "plugins/elements/videosrc/inlet.hpp"

namespace cudachunk {

/// A stock video decoder that serves one file after another: starting a GPU's takes longer than
/// decoding a short clip.
class Decoder : Immovable {
 public:
  /// Those that may decode such video, perhaps after a parser: hardware first, and then by rank.
  [[nodiscard]] static std::vector<ObjectPtr<GstElementFactory>> candidates(const GstCaps* caps);
  /// Null if it does not start, or is one for another GPU than `gpu`, which may be -1 for any.
  [[nodiscard]] static std::unique_ptr<Decoder> open(GstElementFactory* factory, int gpu,
                                                     Inlet::Handlers output);
  ~Decoder();

  [[nodiscard]] GstElementFactory* factory() const {
    return gst_element_get_factory(element_.get());
  }
  [[nodiscard]] CapsPtr caps() const {
    return CapsPtr{gst_pad_get_pad_template_caps(sink_pad_.get())};
  }

  [[nodiscard]] GstFlowReturn decode(BufferPtr frame);
  /// EOS returns when the last frame is out. False if it is refused.
  bool send(EventPtr event);
  /// Forgets the file, wherever it has stopped.
  void flush();

 private:
  Decoder(GstElement* element, Inlet::Handlers output);

  ObjectPtr<GstElement> element_;
  ObjectPtr<GstPad> sink_pad_;
  std::unique_ptr<Inlet> output_;
};

}  // namespace cudachunk

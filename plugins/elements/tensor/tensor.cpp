#include "kernels/operations/tensor/tensor.hpp"

#include "plugins/elements/tensor/tensor_settings.hpp"
#include "plugins/format/pictures.hpp"
#include "plugins/stage/compute_element.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

struct OneStreamSettings : TensorSettings {
  using Self = OneStreamSettings;
  static constexpr ElementInfo kInfo{
      "GstCudaChunkTensor", "CUDA chunk tensor", "Filter/Converter/Video/Hardware",
      "Turns video frames into resized and normalised batches for a model, on the GPU"};

  static Properties<Self> properties() { return properties_of<Self>(); }

  static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_conversion(direction, caps, sink_caps(), src_caps());
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    return kernels::make_tensor(now.options(), now.batch);
  }
};

class Tensor final : public ComputeElement<OneStreamSettings> {
 public:
  using ComputeElement::ComputeElement;

 private:
  // Without `size`, a source or a converter that has the choice makes RGB or gray, whose levels
  // `scale` may count on. A decoder would take that wish for a refusal.
  CapsPtr preferred_caps() const override {
    const Settings now = settings();
    return now.preference(!now.size.empty() || follows_decoder(sink_pad()));
  }

  // Tags follow the caps, and a frame that is turned may need others.
  bool stream_event(EventPtr event) override {
    const bool has_turned = input().note_orientation(event.get());
    if (!settings().rotates()) return ComputeElement::stream_event(std::move(event));
    const bool sent = ComputeElement::stream_event(without_orientation(std::move(event)));
    const CapsPtr caps{has_turned ? gst_pad_get_current_caps(sink_pad()) : nullptr};
    if (!caps) return sent;
    invalidate_plan();
    return ComputeElement::stream_event(EventPtr{gst_event_new_caps(caps.get())}) && sent;
  }
};

}  // namespace

extern GType tensor_type() { return element_type<Tensor>(); }

}  // namespace cudachunk

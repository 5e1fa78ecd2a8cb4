#include "kernels/operations/infer/infer.hpp"

#include "plugins/elements/infer/further_pads.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/settings/onnx_library.hpp"
#include "plugins/settings/trim.hpp"
#include "plugins/stage/compute_stage.hpp"
#include "plugins/stage/element_type.hpp"
#include "plugins/stream/neighbours.hpp"

namespace cudachunk {
namespace {

std::map<std::string, std::string> parse_cuda_options(const std::string& text) {
  std::map<std::string, std::string> options;
  const Owned<gchar*, g_strfreev> parts{g_strsplit(text.c_str(), ",", 0)};
  for (const std::string_view part : std::span{parts.get(), g_strv_length(parts.get())}) {
    const std::size_t at = part.find('=');
    if (at == std::string_view::npos)
      throw SettingsError{"cuda-options=\"" + text +
                          "\" is no list such as use_tf32=0,prefer_nhwc=0."};
    options[std::string{trim(part.substr(0, at), " ")}] = trim(part.substr(at + 1), " ");
  }
  return options;
}

struct InferSettings {
  using Self = InferSettings;

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {
        {"model", &Self::model, kAtStart, "The ONNX file"},
        {"output", &Self::output, kAtStart,
         "The model's output that the pad src gives (unset = its first)"},
        {"batch", &Self::batch, kAtStart,
         "Items in each run of the model (0 = as many as it fixes, else as many as come together)",
         Range{0, 1 << 24}},
        {"graph", &Self::uses_graph, kAtStart, "Replays the model as a CUDA graph where it allows"},
        {"cuda-options", &Self::cuda_options, kAtStart,
         "Options for ONNX Runtime's CUDA provider, as use_tf32=0,prefer_nhwc=0"},
    };
  }

  std::string model;
  std::string output;
  int batch = 0;
  bool uses_graph = true;
  std::string cuda_options;
};

class Infer final : public ComputeStage, public Configurable<InferSettings> {
 public:
  static constexpr ElementInfo kInfo{.type_name = "GstCudaChunkInfer",
                                     .long_name = "CUDA chunk infer",
                                     .classification = "Filter/Analyzer/Hardware",
                                     .description = "Runs an ONNX model on the GPU",
                                     .several_outputs = true};

  static CapsPtr sink_caps() { return ArrayCaps::sink_caps(); }
  static CapsPtr src_caps() { return device_tensor_caps(); }

  explicit Infer(GstElement* element) : ComputeStage{element, Task::kNone}, further_{element} {}

  GstPad* request_pad(const char* name) { return further_.request(name); }
  void release_pad(GstPad* pad) { further_.release(pad); }

 private:
  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return across_conversion(direction, caps, sink_caps(), src_caps());
  }

  std::unique_ptr<kernels::Operation> make_operation() override {
    const Settings now = checked_settings();
    if (now.model.empty()) throw SettingsError{"Set model to the path of an ONNX file."};
    static_cast<void>(read_start(now.model, "The model", 1));
    std::vector<std::string> outputs = further_.names();
    outputs.insert(outputs.begin(), now.output);
    return kernels::make_infer({.library = find_onnx_runtime(),
                                .model = now.model,
                                .outputs = std::move(outputs),
                                .batch = static_cast<std::size_t>(now.batch),
                                .is_live = [this] { return is_live(sink_pad()); },
                                .running = {now.uses_graph, parse_cuda_options(now.cuda_options)}});
  }

  kernels::Plan make_plan(kernels::Operation& operation, const Layout& input) override {
    kernels::Plan plan = operation.plan(input);
    further_.follow(plan);
    return plan;
  }

  void start() override {
    further_.start();
    ComputeStage::start();
  }

  void stop() noexcept override {
    ComputeStage::stop();
    further_.stop();
  }

  GstFlowReturn push_to_pads(BufferPtr buffer) override {
    return further_.push(src_pad(), std::move(buffer));
  }

  bool push_to_pads(EventPtr event) override {
    further_.mirror(event.get());
    return ComputeStage::push_to_pads(std::move(event));
  }

  FurtherPads further_;
};

}  // namespace

extern GType infer_type() { return element_type<Infer>(); }

}  // namespace cudachunk

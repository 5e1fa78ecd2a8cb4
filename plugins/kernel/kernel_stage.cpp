#include "plugins/kernel/kernel_stage.hpp"

#include <algorithm>

#include "kernels/custom/custom.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/kernel_cache.hpp"
#include "plugins/core/named_values.hpp"
#include "plugins/core/retype.hpp"
#include "plugins/core/transform.hpp"
#include "plugins/kernel/kernel_settings.hpp"
#include "plugins/kernel/launches.hpp"

namespace cudachunk {
namespace {

class KernelStage final : public Transform, public Configurable<KernelSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkKernel", "CUDA chunk kernel",
                                     "Filter/Effect/Hardware",
                                     "Runs a kernel from a CUDA source file on every chunk"};

  static Properties properties() { return Settings::properties(); }
  static CapsPtr sink_caps() { return device_caps(suits_kernels); }
  static CapsPtr src_caps() { return sink_caps(); }

  explicit KernelStage(GstElement* element) : Transform{element} {}

 private:
  void start() override {
    settings_ = settings();
    settings_.check();
    blocks_ = settings_.blocks();
    type_ = type_setting(settings_.type);
    params_ = Params{settings_.params};
    kernel_ = {.file = settings_.read(), .entry = settings_.entry, .params = params_.names()};
  }

  void stop() noexcept override {
    module_.reset();
    Transform::stop();
  }

  CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const override {
    return Transform::transform_caps(
        direction, settings().type.empty() ? caps : loosen(direction, caps, true).get());
  }

  CapsPtr output_for(GstCaps* caps) override {
    kernel_.in = kernel_type_of(format());
    kernel_.out = type_.value_or(kernel_.in);
    return kernel_.out == kernel_.in ? CapsPtr{gst_caps_ref(caps)}
                                     : retype(caps, format(), kernel_.out);
  }

  void prepare(Lane& lane) override {
    Device& device = *lane.device();
    if (device.backend() != Backend::kCuda) {
      throw SettingsError{
          "cudachunkkernel needs a GPU, but this pipeline runs on the host back end. "
          "cudachunkmap works on both."};
    }
    const jit::Binary binary =
        compile_cached(custom_source(kernel_, device.identity().architecture));
    if (!binary.warnings.empty()) {
      const StringPtr text{g_utf8_make_valid(binary.warnings.c_str(), -1)};
      GST_ELEMENT_WARNING(element(), LIBRARY, SETTINGS, ("%s", text.get()), (nullptr));
    }
    lane.finish();  // The earlier kernel may still be running.
    module_ = device.load(binary.image, binary.entries, settings_.shared_memory);
  }

  // A stencil reads what its neighbours would already have overwritten.
  Needs needs() override { return {.apart = true}; }

  void launch(Stream& stream, const Chunk& chunk) override {
    constexpr long long kMostBlocks = 0x7fffffff;
    params_.update(settings().params);
    const int threads = settings_.threads_per_block;
    for (const auto& [in, out, told] : launches_of(chunk.in, chunk.out, chunk.units, chunk.first)) {
      const long long enough = (told.samples + threads - 1) / threads;
      if (!blocks_ && enough > kMostBlocks) {
        throw SettingsError{
            "A thread for each sample would be too many blocks. Set grid, or raise "
            "threads-per-block."};
      }
      const Geometry geometry{blocks_.value_or(std::array{static_cast<unsigned>(enough), 1U, 1U}),
                              static_cast<unsigned>(threads)};
      kernels::launch_custom(stream, *module_, geometry, in, out, told, params_.values());
    }
  }

  KernelSettings settings_;  // As they were at the start.
  std::optional<std::array<unsigned, 3>> blocks_;
  std::optional<SampleType> type_;
  Params params_;
  kernels::CustomKernel kernel_{};
  std::unique_ptr<Module> module_;
};

}  // namespace

GType kernel_type() { return element_type<KernelStage>(); }

}  // namespace cudachunk

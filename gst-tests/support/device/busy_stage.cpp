#include "gst-tests/support/device/busy_stage.hpp"

#include "gst-tests/support/device/stall.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk::test {
namespace {

struct BusySettings {
  using Self = BusySettings;
  static constexpr ElementInfo kInfo{"GstCudaChunkTestBusy", "Busy stage", "Filter", "Takes time"};

  static Properties<Self> properties() {
    return {{"duration", &Self::duration, Mutability::kPlaying, "Of each kernel, in ns"},
            {"fault-at", &Self::fault_at, Mutability::kAtStart, "The chunk that faults"}};
  }
  static CapsPtr sink_caps() { return media_caps(kChunkFeature, has_plain_planes); }
  static CapsPtr src_caps() { return sink_caps(); }
  static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_same_format(direction, caps);
  }
  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element);

  std::uint64_t duration = 0;
  int fault_at = -1;
};

class Busy final : public kernels::Operation {
 public:
  explicit Busy(const Configurable<BusySettings>& element) : element_{element} {}

  kernels::Plan plan(const Layout& input) override {
    return {.output = input, .keeps_buffers = true, .in_place = true, .keeps_silence = true};
  }

  void prepare(const kernels::Setup& setup) override { stall(setup.stream, {}); }

  void enqueue(Stream& stream, const kernels::Chunk& chunk) override {
    if (chunk.in.data != chunk.out.data)
      stream.copy(chunk.out.as<std::byte>(), chunk.in.as<std::byte>(),
                  chunk.in.count * chunk.in.layout->bytes);
    if (chunks_++ == element_.settings().fault_at) fault(stream);
    stall(stream, std::chrono::nanoseconds{element_.settings().duration});
  }

 private:
  const Configurable<BusySettings>& element_;
  int chunks_ = 0;
};

std::unique_ptr<kernels::Operation> BusySettings::make_operation(
    const Configurable<Self>& element) {
  return std::make_unique<Busy>(element);
}

}  // namespace

void register_busy_stage() {
  gst_element_register(nullptr, "testbusy", GST_RANK_NONE,
                       element_type<ComputeElement<BusySettings>>());
}

}  // namespace cudachunk::test

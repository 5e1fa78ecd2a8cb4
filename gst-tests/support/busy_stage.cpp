#include "gst-tests/support/busy_stage.hpp"

#include "gst-tests/support/stall.hpp"
#include "plugins/core/caps.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/transform.hpp"

namespace cudachunk::test {
namespace {

struct BusySettings {
  std::uint64_t duration = 0;
  int fault_at = -1;
};

class Busy final : public Transform, public Configurable<BusySettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkTestBusy", "Busy stage", "Filter", "Takes time"};

  static Properties properties() {
    return {{"duration", &Settings::duration, Mutability::kPlaying, "Of each kernel, in ns"},
            {"fault-at", &Settings::fault_at, Mutability::kAtStart, "The chunk that faults"}};
  }
  static CapsPtr sink_caps() { return media_caps(kChunkFeature, has_plain_planes); }
  static CapsPtr src_caps() { return sink_caps(); }

  explicit Busy(GstElement* element) : Transform{element} {}

 private:
  void prepare(Lane& lane) override { stall(lane.stream(), {}); }

  void launch(Stream& stream, const Chunk& chunk) override {
    if (chunk.in.data() != chunk.out.data())
      stream.copy(chunk.out.data(), chunk.in.data(), chunk.in.size);
    if (chunks_++ == settings().fault_at) fault(stream);
    stall(stream, std::chrono::nanoseconds{settings().duration});
  }

  int chunks_ = 0;
};

}  // namespace

void register_busy_stage() {
  gst_element_register(nullptr, "testbusy", GST_RANK_NONE, element_type<Busy>());
}

}  // namespace cudachunk::test

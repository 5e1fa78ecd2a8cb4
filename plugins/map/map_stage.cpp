#include "plugins/map/map_stage.hpp"

#include "plugins/core/element_type.hpp"
#include "plugins/map/mapper.hpp"

namespace cudachunk {
namespace {

class MapStage final : public Mapper {
 public:
  static constexpr ElementInfo kInfo{
      "GstCudaChunkMap", "CUDA chunk map", "Filter/Effect/Hardware",
      "Computes an expression of every sample, in one kernel on the GPU"};

  explicit MapStage(GstElement* element) : Mapper{element} {}

 private:
  [[nodiscard]] std::vector<std::string> input_names() const override { return {"x"}; }
  [[nodiscard]] std::vector<Format> input_formats() const override { return {format()}; }

  void launch(Stream& stream, const Chunk& chunk) override {
    map(stream, chunk, {{{&chunk.in, &item(0)}}}, 0, chunk.units * item(0).samples);
  }
};

}  // namespace

GType map_type() { return element_type<MapStage>(); }

}  // namespace cudachunk

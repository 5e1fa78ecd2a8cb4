#include "kernels/operations/upsample/upsample.hpp"

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/upsample/interpolation.hpp"

namespace cudachunk::kernels {
namespace {

class Upsample final : public Operation {
 public:
  explicit Upsample(std::size_t factor) : factor_{factor} {}

  Plan plan(const Layout& input) override {
    if (input.is_complex()) throw InputError{"A " + input.name + " is not real."};
    return {.output = Layout::dense(SampleType::kFloat32, input.tensor_shape(), input.media),
            .cadence = {.in = 1, .out = factor_, .lookahead = 1}};
  }

  void prepare(const Setup& setup) override { load_jobs<Interpolation>(setup.stream); }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    for_each(stream, chunk.out.count * chunk.in.channels,
             Interpolation{chunk.in, chunk.start, factor_, chunk.out.as<float>()});
  }

 private:
  std::size_t factor_;
};

}  // namespace

std::unique_ptr<Operation> make_upsample(std::size_t factor) {
  return std::make_unique<Upsample>(factor);
}

}  // namespace cudachunk::kernels

#include "kernels/operations/tensor/tensor.hpp"

namespace cudachunk::kernels {
namespace {

class Tensor final : public Operation {
 public:
  Tensor(TensorOptions options, std::size_t batch) : options_{std::move(options)}, batch_{batch} {}

  Plan plan(const Layout& input) override {
    converter_ = std::make_unique<FrameConverter>(options_, input);
    return {.output = converter_->output(), .batch = batch_};
  }

  void prepare(const Setup& setup) override { FrameConverter::load(setup.stream); }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    converter_->enqueue(stream, chunk.in, chunk.out.data);
  }

  [[nodiscard]] std::optional<Fitting> fitting(const Layout& frame) const override {
    return converter_->fitting(frame.picture);
  }

 private:
  TensorOptions options_;
  std::size_t batch_;
  std::unique_ptr<FrameConverter> converter_;
};

}  // namespace

std::unique_ptr<Operation> make_tensor(TensorOptions options, std::size_t batch) {
  return std::make_unique<Tensor>(std::move(options), batch);
}

}  // namespace cudachunk::kernels

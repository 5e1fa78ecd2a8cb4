#include "kernels/operations/infer/infer.hpp"

#include <bit>
#include <utility>

#include "kernels/runtime/log.hpp"

namespace cudachunk::kernels {
namespace {

class Infer final : public Operation {
 public:
  explicit Infer(InferOptions options)
      : options_{std::move(options)},
        model_{onnx::Api::open(options_.library), options_.model, options_.outputs},
        fixed_rows_{options_.batch != 0 ? options_.batch : model_.fixed_rows()} {
    if (model_.fixed_rows() == 0 || model_.fixed_rows() == fixed_rows_) return;
    throw UserError{"batch=" + std::to_string(fixed_rows_) + " cannot be served: the model \"" +
                    model_.path() + "\" takes only the shape " + model_.input().shape_text() +
                    ". Leave batch unset."};
  }

  Plan plan(const Layout& input) override {
    const Layout item = input.array_item();
    if (!item_ || item_->shape != item.shape || item.is_complex()) {
      shapes_ = model_.shapes_for(item);
      has_new_shapes_ = true;
    }
    item_ = std::make_unique<Layout>(item);
    if (input.batched && !item.encoding.is_integer() &&
        encoding_of(type_of(model_.input())).is_integer()) {
      warn_user("The model \"" + model_.path() + "\" takes " + info(type_of(model_.input())).name +
                ", to which values from 0 to 1 would be rounded. Make the batches with that type.");
    }
    std::vector<Layout> outputs;
    for (const auto& output : shapes_.outputs) {
      Shape dims = output.row;
      if (shapes_.rows_in_item != 0) dims.insert(dims.begin(), shapes_.rows_in_item);
      outputs.push_back(Layout::dense(type_of(model_.outputs()[outputs.size()]), dims));
    }
    Plan plan{.output = outputs.front(),
              .further_outputs = {outputs.begin() + 1, outputs.end()},
              .packed_inputs = {item}};
    if (regroups(input)) {
      plan.cadence = {.in = fixed_rows_, .out = fixed_rows_};
      if (input.batched) plan.batch = fixed_rows_;
    }
    return plan;
  }

  void prepare(const Setup& setup) override {
    if (std::exchange(has_new_shapes_, false) || setup.device != device_) {
      setup.stream.finish();
      runner_.reset();
    }
    device_ = setup.device;
    const Layout wanted = Layout::dense(type_of(model_.input()), {});
    input_ = {.gain = Setup{setup.device, setup.stream, setup.input, wanted}.full_scale_gain(),
              .is_copy = setup.input.encoding == wanted.encoding,
              .encoding = wanted.encoding};
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    const std::size_t rows = chunk.out.count * std::max<std::size_t>(shapes_.rows_in_item, 1);
    if (rows == 0) return;
    load(stream, rows);
    std::vector<Items> outputs{chunk.out};
    outputs.insert(outputs.end(), chunk.further.begin(), chunk.further.end());
    const std::size_t row_samples = product_of(shapes_.row);
    Conversion input = input_;
    input.from = chunk.in.flattened();
    for (std::size_t row = 0; row < rows; row += runner_->rows()) {
      input.first = chunk.start * static_cast<std::int64_t>(chunk.in.channels) +
                    static_cast<std::int64_t>(row * row_samples);
      input.count = std::min(runner_->rows(), rows - row) * row_samples;
      std::vector<std::uint8_t*> places;
      places.reserve(outputs.size());
      for (const Items& out : outputs)
        places.push_back(out.data + out.count * out.item_stride / rows * row);
      runner_->enqueue(stream, input, places);
    }
  }

 private:
  static SampleType type_of(const onnx::Port& port) {
    return port.type.value_or(SampleType::kUint8);
  }

  // Batches that the model's own divide are left as they are. So are live ones, which are short
  // just because they could not wait.
  [[nodiscard]] bool regroups(const Layout& input) const {
    if (fixed_rows_ <= 1 || shapes_.rows_in_item != 0) return false;
    return !input.batched || (input.shape.front() % fixed_rows_ != 0 && !options_.is_live());
  }

  // Unless the rows are fixed, the first chunk sets them. A longer one raises them to a power
  // of two, so that the model is loaded only a few times.
  void load(Stream& stream, std::size_t rows) {
    if (runner_ && (fixed_rows_ != 0 || rows <= runner_->rows())) return;
    if (runner_) rows = std::bit_ceil(rows);
    stream.finish();
    runner_.reset();
    runner_ = std::make_unique<onnx::Runner>(model_, shapes_, fixed_rows_ != 0 ? fixed_rows_ : rows,
                                             options_.running, device_, stream);
  }

  InferOptions options_;
  onnx::Model model_;
  std::size_t fixed_rows_;
  std::unique_ptr<Layout> item_;  // That `shapes_` are for.
  onnx::Shapes shapes_;
  bool has_new_shapes_ = false;
  std::shared_ptr<Device> device_;
  Conversion input_;  // Without its places.
  std::unique_ptr<onnx::Runner> runner_;
};

}  // namespace

std::unique_ptr<Operation> make_infer(InferOptions options) {
  return std::make_unique<Infer>(std::move(options));
}

}  // namespace cudachunk::kernels

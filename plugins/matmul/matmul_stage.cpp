#include "plugins/matmul/matmul_stage.hpp"

#include <array>

#include "kernels/matmul/matmul.hpp"
#include "plugins/core/element_type.hpp"
#include "plugins/core/files.hpp"
#include "plugins/core/series_stage.hpp"

namespace cudachunk {

namespace kernels {
inline namespace {  // Beside the enumeration, where PropertyType looks for it.
GType enum_type(Precision /*tag*/) {
  static constexpr std::array<GEnumValue, 3> kPrecisions{{
      {static_cast<int>(Precision::kFloat32), "Full float32", "float32"},
      {static_cast<int>(Precision::kTf32), "Factors may be rounded to 11 bits, for tensor cores",
       "tf32"},
      {},
  }};
  static const GType type = g_enum_register_static("GstCudaChunkPrecision", kPrecisions.data());
  return type;
}
}  // namespace
}  // namespace kernels

namespace {

struct MatmulSettings {
  std::string matrix;
  kernels::Precision precision = kernels::Precision::kFloat32;
};

class Matmul final : public SeriesStage, public Configurable<MatmulSettings> {
 public:
  static constexpr ElementInfo kInfo{"GstCudaChunkMatmul", "CUDA chunk matrix product",
                                     "Filter/Effect/Hardware",
                                     "Multiplies each item's last axis by a matrix, on the GPU"};

  static Properties properties() {
    return {{"matrix", &Settings::matrix, Mutability::kAtStart,
             "A .npy file of shape (inputs, outputs), as in x @ matrix"},
            {"precision", &Settings::precision, Mutability::kAtStart, "Of the products"}};
  }

  explicit Matmul(GstElement* element) : SeriesStage{element} {}

 private:
  void start() override {
    const auto [path, precision] = settings();
    if (path.empty())
      throw SettingsError{"matrix is not set. Give it a .npy file of shape (inputs, outputs)."};
    matrix_ = read_coefficients(path, "matrix");
    shape_ = {.inner = matrix_.shape.front(),
              .columns = matrix_.values.size() / matrix_.shape.front(),
              .precision = precision};
  }

  [[nodiscard]] int audio_step() const override { return 1; }

  Plan plan_for(const Item& input) override {
    std::vector<std::size_t> shape = shape_of(input);
    const std::size_t last = shape.empty() ? 1 : shape.back();
    if (last != shape_.inner) {
      throw FormatError{"The matrix has the shape " + npy::to_string(matrix_.shape) +
                        ", but the last axis of each " + unit_name(format()) + " has " +
                        std::to_string(last) + ". It must match the matrix's first: " +
                        (last == shape_.columns && last != 1 ? "save the matrix transposed."
                                                             : "check dims on cudaupload.")};
    }
    if (!shape.empty()) shape.pop_back();
    if (matrix_.shape.size() == 2) shape.push_back(shape_.columns);
    shape_.parts = matrix_.is_complex ? 2 : input.encoding.parts;
    return {{}, shape_.parts == 2 ? SampleType::kComplex64 : SampleType::kFloat32, shape};
  }

  std::unique_ptr<kernels::SeriesOperation> make_operation(const std::shared_ptr<Device>& device,
                                                           Stream& stream) override {
    return make_matmul(shape_, matrix_.values, device, stream);
  }

  Coefficients matrix_;
  kernels::ProductShape shape_;
};

}  // namespace

GType matmul_type() { return element_type<Matmul>(); }

}  // namespace cudachunk

#include "kernels/operations/matmul/matmul.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

using kernels::Precision;

struct MatmulSettings : SeriesCaps {
  using Self = MatmulSettings;
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkMatmul",
      .long_name = "CUDA chunk matrix product",
      .classification = "Filter/Effect/Hardware",
      .description = "Multiplies each item's last axis by a matrix, on the GPU",
      .never_holds_back = true};

  static Properties<Self> properties() {
    const GType precisions = enum_type(
        "GstCudaChunkPrecision",
        {{Precision::kFloat32, "float32", "Full float32"},
         {Precision::kTf32, "tf32", "Factors may be rounded to 11 bits, for tensor cores"}});
    return {{"matrix", &Self::matrix, Mutability::kAtStart,
             "A .npy file of shape (inputs, outputs), as in x @ matrix"},
            {"precision", &Self::precision, Mutability::kAtStart, "Of the products", precisions}};
  }

  static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_audio(direction, caps, {});
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    if (now.matrix.empty())
      throw SettingsError{"matrix is not set. Give it a .npy file of shape (inputs, outputs)."};
    return kernels::make_matmul(open_coefficients(now.matrix, "matrix"), now.precision);
  }

  std::string matrix;
  Precision precision = Precision::kFloat32;
};

}  // namespace

extern GType matmul_type() { return element_type<ComputeElement<MatmulSettings>>(); }

}  // namespace cudachunk

#include "kernels/operations/matmul/matmul.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/coefficients.hpp"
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
             "As in x @ matrix, of shape (inputs, outputs), real or complex: a file, or rows such "
             "as \"1 0; 0 1\""},
            {"precision", &Self::precision, Mutability::kAtStart, "The precision of the products",
             precisions}};
  }

  static CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) {
    return across_audio(direction, caps, {});
  }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    return kernels::make_matmul(read_table("matrix", now.matrix, TextOf::kMatrix).array,
                                now.precision);
  }

  std::string matrix;
  Precision precision = Precision::kFloat32;
};

}  // namespace

extern GType matmul_type() { return element_type<ComputeElement<MatmulSettings>>(); }

}  // namespace cudachunk

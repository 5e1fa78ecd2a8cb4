#include "config.hpp"
#include "kernels/operations/matmul/product.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_CUBLAS
#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "kernels/operations/common/workspace.hpp"
#include "kernels/runtime/cuda/context.hpp"
#include "kernels/runtime/cuda/toolkit_library.hpp"
#endif

namespace cudachunk::kernels {

#if CUDACHUNK_HAVE_CUBLAS
namespace {

// The header's own Init functions are inline wrappers of these three.
struct CublasLt : ToolkitLibrary {
  static const CublasLt& get() {
    static const CublasLt library{ToolkitLibrary{kCublas}};
    return library;
  }

  decltype(&cublasLtMatmulDescInit_internal) init_description =
      find("cublasLtMatmulDescInit_internal");
  decltype(&cublasLtMatrixLayoutInit_internal) init_layout =
      find("cublasLtMatrixLayoutInit_internal");
  decltype(&cublasLtMatmulPreferenceInit_internal) init_preference =
      find("cublasLtMatmulPreferenceInit_internal");

  decltype(&cublasLtCreate) create = find("cublasLtCreate");
  decltype(&cublasLtGetStatusString) status_text = find("cublasLtGetStatusString");
  decltype(&cublasLtMatmulPreferenceSetAttribute) prefer =
      find("cublasLtMatmulPreferenceSetAttribute");
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose = find("cublasLtMatmulAlgoGetHeuristic");
  decltype(&cublasLtMatmul) multiply = find("cublasLtMatmul");
};

// cuBLAS would choose a kernel by the number of rows, and each kernel rounds in its own order. So
// one is chosen for all chunks, among those that do not split a sum.
//
// The library is column-major, and so computes the transpose: matrix' * in'.
class CublasProduct final : public Product {
 public:
  CublasProduct(const ProductShape& shape, const std::shared_ptr<Device>& device)
      : shape_{shape},
        type_{shape.parts == 2 ? CUDA_C_32F : CUDA_R_32F},
        handle_{shared_handle(device->identity().context)},
        padded_in_{device},
        padded_out_{device} {
    const ContextScope scope{device->identity().context};
    const auto compute =
        shape.precision == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
    check(lt_.init_description(&description_, sizeof description_, compute, type_),
          "describe the product");

    cublasLtMatmulPreferenceOpaque_t preference{};
    const std::uint32_t unsplit = CUBLASLT_REDUCTION_SCHEME_NONE;
    const std::uint64_t exact = ~CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN;
    check(lt_.init_preference(&preference, sizeof preference), "choose a kernel");
    check(lt_.prefer(&preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &unsplit,
                     sizeof unsplit),
          "choose a kernel");
    check(lt_.prefer(&preference, CUBLASLT_MATMUL_PREF_IMPL_MASK, &exact, sizeof exact),
          "choose a kernel");
    auto [matrix, in, out] = layouts(most_rows_);
    int found = 0;
    check(lt_.choose(handle_, &description_, &matrix, &in, &out, &out, &preference, 1, &choice_,
                     &found),
          "choose a kernel");
    if (found == 0) check(CUBLAS_STATUS_NOT_SUPPORTED, "choose a kernel");
  }

  void run(Stream& stream, const float* in, const float* matrix, float* out,
           std::size_t rows) override {
    for (std::size_t row = 0; row < rows; row += most_rows_) {
      const std::size_t count = std::min(rows - row, most_rows_);
      const float* from = in + row * shape_.inner * shape_.parts;
      float* to = out + row * shape_.columns * shape_.parts;
      count == 1 ? multiply_one(stream, from, matrix, to)
                 : multiply(stream, from, matrix, to, count);
    }
  }

 private:
  void multiply(Stream& stream, const float* in, const float* matrix, float* out,
                std::size_t rows) {
    constexpr std::array kOne{1.0F, 0.0F};
    constexpr std::array kZero{0.0F, 0.0F};
    stream.launch({.cuda = [&](CUstream_st* handle) {
      auto [matrix_layout, in_layout, out_layout] = layouts(rows);
      check(lt_.multiply(handle_, &description_, kOne.data(), matrix, &matrix_layout, in,
                         &in_layout, kZero.data(), out, &out_layout, out, &out_layout,
                         &choice_.algo, nullptr, 0, handle),
            "multiply");
      return 0;
    }});
  }

  // cuBLAS takes a single row for another kind of product, which the chosen kernel may refuse or
  // round differently. So the row goes in twice, and one result is kept.
  void multiply_one(Stream& stream, const float* in, const float* matrix, float* out) {
    const std::size_t inner = shape_.inner * shape_.parts;
    const std::size_t columns = shape_.columns * shape_.parts;
    auto* rows = padded_in_.reserve<float>(stream, 2 * inner);
    auto* results = padded_out_.reserve<float>(stream, 2 * columns);
    const auto copy = [&](float* to, const float* from, std::size_t count) {
      stream.copy(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from),
                  count * sizeof(float));
    };
    copy(rows, in, inner);
    copy(rows + inner, in, inner);
    multiply(stream, rows, matrix, results, 2);
    copy(out, results, columns);
  }

  // One for each GPU, which threads may share. It is never destroyed: that would wait for all of
  // the GPU's streams, and so end any graph capture of the application's.
  [[nodiscard]] cublasLtHandle_t shared_handle(CUctx_st* context) const {
    static std::mutex mutex;
    static auto& handles = *new std::map<CUctx_st*, cublasLtHandle_t>;
    const std::scoped_lock lock{mutex};
    if (!handles.contains(context)) {
      const ContextScope scope{context};
      cublasLtHandle_t handle{};
      check(lt_.create(&handle), "start");
      handles[context] = handle;
    }
    return handles[context];
  }

  void check(cublasStatus_t status, const char* action) const {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw DeviceError{std::string{"cuBLAS could not "} + action + ": " + lt_.status_text(status) +
                        "."};
  }

  [[nodiscard]] std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts(std::size_t rows) const {
    const auto layout = [&](std::size_t fast, std::size_t slow) {
      cublasLtMatrixLayoutOpaque_t made{};
      check(lt_.init_layout(&made, sizeof made, type_, fast, slow, static_cast<std::int64_t>(fast)),
            "describe a matrix");
      return made;
    };
    return {layout(shape_.columns, shape_.inner), layout(shape_.inner, rows),
            layout(shape_.columns, rows)};
  }

  const CublasLt& lt_ = CublasLt::get();
  ProductShape shape_;
  // Within the grid and the indices of any kernel. A multiple of 64, so that parts stay aligned.
  std::size_t most_rows_ =
      64 * std::clamp<std::size_t>((std::size_t{1} << 22) / std::max(shape_.inner, shape_.columns),
                                   1, 16384);
  cudaDataType type_;
  cublasLtHandle_t handle_;
  Workspace padded_in_;
  Workspace padded_out_;
  cublasLtMatmulDescOpaque_t description_{};
  cublasLtMatmulHeuristicResult_t choice_{};
};

}  // namespace

std::unique_ptr<Product> make_cublas_product(const ProductShape& shape,
                                             const std::shared_ptr<Device>& device) {
  return std::make_unique<CublasProduct>(shape, device);
}
#else
std::unique_ptr<Product> make_cublas_product(const ProductShape& /*shape*/,
                                             const std::shared_ptr<Device>& /*device*/) {
  throw UserError{
      "This element needs cuBLAS. Install the CUDA toolkit's cublasLt.h, and build again."};
}
#endif

}  // namespace cudachunk::kernels

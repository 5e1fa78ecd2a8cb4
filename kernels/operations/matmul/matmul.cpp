#include "kernels/operations/matmul/matmul.hpp"

#include "kernels/operations/common/for_each.hpp"
#include "kernels/operations/common/gathering.hpp"
#include "kernels/operations/common/workspace.hpp"

namespace cudachunk::kernels {
namespace {

template <class T>
class HostProduct final : public Product {
 public:
  explicit HostProduct(const ProductShape& shape) : shape_{shape} {}

  void run(Stream& stream, const float* in, const float* matrix, float* out,
           std::size_t rows) override {
    stream.launch({.host = [=, shape = shape_] {
      for (std::size_t index = 0; index < rows * shape.columns; ++index) {
        const T* row = reinterpret_cast<const T*>(in) + index / shape.columns * shape.inner;
        const T* column = reinterpret_cast<const T*>(matrix) + index % shape.columns;
        T sum{};
        for (std::size_t k = 0; k < shape.inner; ++k) sum += row[k] * column[k * shape.columns];
        reinterpret_cast<T*>(out)[index] = sum;
      }
    }});
  }

 private:
  ProductShape shape_;
};

std::unique_ptr<Product> make_product(const ProductShape& shape,
                                      const std::shared_ptr<Device>& device) {
  if (device->backend() == Backend::kCuda) return make_cublas_product(shape, device);
  if (shape.parts == 2) return std::make_unique<HostProduct<std::complex<float>>>(shape);
  return std::make_unique<HostProduct<float>>(shape);
}

class Matmul final : public Operation {
 public:
  Matmul(npy::Array matrix, Precision precision)
      : matrix_{std::move(matrix)}, shape_{.precision = precision} {}

  Plan plan(const Layout& input) override {
    Shape dims = input.tensor_shape();
    const std::size_t last = dims.empty() ? 1 : dims.back();
    // A single row that fits no other way is a vector, as a list or a line of text gives it.
    const bool is_vector =
        matrix_.shape().size() == 1 || (last != 1 && matrix_.shape() == Shape{1, last});
    shape_.inner = is_vector ? matrix_.count() : matrix_.shape().front();
    shape_.columns = matrix_.count() / shape_.inner;
    if (last != shape_.inner) {
      throw InputError{"The matrix has the shape " + to_string(matrix_.shape()) +
                       ", but the last axis of each " + input.name + " has " +
                       std::to_string(last) + ". It must match the matrix's first: " +
                       (last == shape_.columns && last != 1 ? "save the matrix transposed."
                                                            : "check dims on cudaupload.")};
    }
    if (!dims.empty()) dims.pop_back();
    if (!is_vector) dims.push_back(shape_.columns);
    shape_.parts = matrix_.is_complex() ? 2 : input.encoding.parts;
    const SampleType type = shape_.parts == 2 ? SampleType::kComplex64 : SampleType::kFloat32;
    return {.output = Layout::dense(type, dims, input.media)};
  }

  void prepare(const Setup& setup) override {
    setup.stream.finish();
    matrix_space_ = Workspace{setup.device};
    converted_ = Workspace{setup.device};
    device_matrix_ = matrix_space_.fill(setup.stream, matrix_, shape_.parts, setup.audio_gain());
    product_ = make_product(shape_, setup.device);
    load_jobs<Gathering>(setup.stream);
  }

  void enqueue(Stream& stream, const Chunk& chunk) override {
    const Window& in = chunk.in;
    const std::size_t samples = in.count * in.channels;
    const float* rows = in.as<float>();
    if (in.encoding.parts != shape_.parts || !in.is_plain(kBlockAlignment)) {
      auto* floats = converted_.reserve<float>(stream, samples * shape_.parts);
      for_each(stream, samples, Gathering{in, floats, shape_.parts});
      rows = floats;
    }
    product_->run(stream, rows, device_matrix_, chunk.out.as<float>(), samples / shape_.inner);
  }

 private:
  npy::Array matrix_;
  ProductShape shape_;
  std::unique_ptr<Product> product_;
  Workspace matrix_space_;
  const float* device_matrix_ = nullptr;
  Workspace converted_;
};

}  // namespace

std::unique_ptr<Operation> make_matmul(npy::Array matrix, Precision precision) {
  return std::make_unique<Matmul>(std::move(matrix), precision);
}

}  // namespace cudachunk::kernels

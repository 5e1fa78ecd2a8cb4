#include "kernels/matmul/matmul.hpp"

#include "kernels/series/for_each.hpp"
#include "kernels/series/workspace.hpp"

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

std::unique_ptr<Product> make_product(const ProductShape& shape, const Device& device) {
  if (device.backend() == Backend::kCuda) return make_cublas_product(shape, device);
  if (shape.parts == 2) return std::make_unique<HostProduct<std::complex<float>>>(shape);
  return std::make_unique<HostProduct<float>>(shape);
}

class Matmul final : public SeriesOperation {
 public:
  Matmul(const ProductShape& shape, const Numbers& matrix, const std::shared_ptr<Device>& device,
         Stream& stream)
      : shape_{shape},
        product_{make_product(shape, *device)},
        matrix_space_{device},
        matrix_{matrix_space_.fill(stream, matrix, shape.parts)},
        converted_{device} {
    load_jobs<Gathering>(stream);
  }

  void take(Stream& stream, const Series& in, std::uint64_t /*earlier*/, std::byte* out,
            std::size_t /*outputs*/) override {
    const std::size_t samples = in.items * in.channels;
    const auto* rows = reinterpret_cast<const float*>(in.data);
    if (in.encoding.parts != shape_.parts || !in.is_plain(kBlockAlignment)) {
      auto* floats = converted_.reserve<float>(stream, samples * shape_.parts);
      for_each(stream, samples, Gathering{{in}, 0, floats, shape_.parts});
      rows = floats;
    }
    product_->run(stream, rows, matrix_, reinterpret_cast<float*>(out), samples / shape_.inner);
  }

 private:
  ProductShape shape_;
  std::unique_ptr<Product> product_;
  Workspace matrix_space_;
  const float* matrix_;
  Workspace converted_;
};

}  // namespace

std::unique_ptr<SeriesOperation> make_matmul(const ProductShape& shape, const Numbers& matrix,
                                             const std::shared_ptr<Device>& device,
                                             Stream& stream) {
  return std::make_unique<Matmul>(shape, matrix, device, stream);
}

}  // namespace cudachunk::kernels

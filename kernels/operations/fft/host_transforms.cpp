#include "config.hpp"
#include "kernels/operations/fft/transforms.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_KISSFFT
#include <kissfft/kissfft.hh>
#endif

namespace cudachunk::kernels {

#if CUDACHUNK_HAVE_KISSFFT
namespace {

// Every kind goes through the complex transform, in float64.
class HostTransforms final : public Transforms {
 public:
  explicit HostTransforms(TransformShape shape)
      : shape_{shape}, fft_{shape.size, shape.is_inverse()}, in_(shape.size), out_(shape.size) {}

  void run(Stream& stream, const float* in, float* out, std::size_t count) override {
    stream.launch({.host = [=, this] {
      for (std::size_t n = 0; n < count; ++n) {
        transform(in + n * shape_.samples_in() * shape_.parts_in(),
                  out + n * shape_.samples_out() * shape_.parts_out());
      }
    }});
  }

 private:
  void transform(const float* in, float* out) {
    for (std::size_t k = 0; k < shape_.samples_in(); ++k) {
      in_[k] =
          shape_.parts_in() == 2 ? std::complex<double>{in[2 * k], in[2 * k + 1]} : double{in[k]};
    }
    for (std::size_t k = shape_.samples_in(); k < shape_.size; ++k)
      in_[k] = std::conj(in_[shape_.size - k]);
    fft_.transform(in_.data(), out_.data());
    for (std::size_t k = 0; k < shape_.samples_out(); ++k) {
      *out++ = static_cast<float>(out_[k].real());
      if (shape_.parts_out() == 2) *out++ = static_cast<float>(out_[k].imag());
    }
  }

  TransformShape shape_;
  kissfft<double> fft_;
  std::vector<std::complex<double>> in_;  // These two are the stream's thread's.
  std::vector<std::complex<double>> out_;
};

}  // namespace

std::unique_ptr<Transforms> make_host_transforms(TransformShape shape) {
  return std::make_unique<HostTransforms>(shape);
}
#else
std::unique_ptr<Transforms> make_host_transforms(TransformShape /*shape*/) {
  throw UserError{
      "On the host back end this element needs KISS FFT. Install its headers (libkissfft-dev), and "
      "build again."};
}
#endif

}  // namespace cudachunk::kernels

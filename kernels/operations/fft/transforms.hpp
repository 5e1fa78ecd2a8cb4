// Batches of unscaled Fourier transforms, by a library.
#pragma once

#include <memory>

#include "kernels/runtime/device.hpp"
#include "kernels/sample_type.hpp"

namespace cudachunk::kernels {

struct TransformShape {
  enum class Kind : std::uint8_t {
    kForward,
    kInverse,
    kFromReal,  ///< Forward, to half a spectrum.
    kToReal,    ///< Inverse, from half a spectrum. It may overwrite its input.
  };

  [[nodiscard]] bool is_inverse() const { return kind == Kind::kInverse || kind == Kind::kToReal; }
  [[nodiscard]] std::size_t samples_in() const {
    return kind == Kind::kToReal ? size / 2 + 1 : size;
  }
  [[nodiscard]] std::size_t samples_out() const {
    return kind == Kind::kFromReal ? size / 2 + 1 : size;
  }
  [[nodiscard]] int parts_in() const { return kind == Kind::kFromReal ? 1 : 2; }
  [[nodiscard]] int parts_out() const { return kind == Kind::kToReal ? 1 : 2; }
  [[nodiscard]] SampleType type_out() const {
    return kind == Kind::kToReal ? SampleType::kFloat32 : SampleType::kComplex64;
  }

  Kind kind = Kind::kForward;
  std::size_t size = 2;
};

class Transforms : Immovable {
 public:
  /// What the addresses of run() must be a multiple of.
  static constexpr std::size_t kAlignment = 16;

  virtual ~Transforms() = default;
  virtual void run(Stream& stream, const float* in, float* out, std::size_t count) = 0;
};

/// @throws UserError if the library is missing, as does the next.
[[nodiscard]] std::unique_ptr<Transforms> make_cufft_transforms(
    TransformShape shape, const std::shared_ptr<Device>& device, Stream& stream);
[[nodiscard]] std::unique_ptr<Transforms> make_host_transforms(TransformShape shape);

}  // namespace cudachunk::kernels

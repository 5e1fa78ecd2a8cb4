#include "config.hpp"
#include "kernels/fft/transforms.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_CUFFT
#include <algorithm>

#include "kernels/fft/cufft.hpp"
#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/cuda_context.hpp"
#endif

namespace cudachunk::kernels {

#if CUDACHUNK_HAVE_CUFFT
namespace {

using Kind = TransformShape::Kind;

// Long enough to hide the gaps between launches, and only tens of microseconds to a short chunk.
constexpr std::size_t kBatchSamples = std::size_t{1} << 22;

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw DeviceError{std::string{"cuFFT could not "} + action +
                    (status == CUFFT_ALLOC_FAILED ? ": the GPU is out of memory. Lower size."
                                                  : ": its error " + std::to_string(status) + ".")};
}

// cuFFT chooses its kernels by a plan's count, and they round differently. So one plan serves every
// chunk, and a short batch goes through blocks of the full length.
class CufftTransforms final : public Transforms {
 public:
  CufftTransforms(TransformShape shape, const std::shared_ptr<Device>& device, Stream& stream)
      : shape_{shape},
        context_{device->identity().context},
        short_in_{{device}, Space::kDevice, batch_ * floats_in_ * sizeof(float)},
        short_out_{{device}, Space::kDevice, batch_ * floats_out_ * sizeof(float)} {
    cufftType type = CUFFT_C2C;
    if (shape_.kind == Kind::kFromReal) type = CUFFT_R2C;
    if (shape_.kind == Kind::kToReal) type = CUFFT_C2R;
    const ContextScope scope{context_};
    check(cufft_.plan(&plan_, static_cast<int>(shape_.size), type, static_cast<int>(batch_)),
          "plan a transform");
    check(cufft_.set_stream(plan_, cuda_handle(stream)), "use a stream");
    stream.zero(short_in_.data(), short_in_.capacity());
  }

  ~CufftTransforms() override {
    if (process_is_exiting()) return;
    const ContextScope scope{context_};
    cufft_.destroy(plan_);
  }

  void run(Stream& stream, const float* in, float* out, std::size_t count) override {
    for (; count >= batch_;
         count -= batch_, in += batch_ * floats_in_, out += batch_ * floats_out_) {
      launch(stream, const_cast<float*>(in), out);
    }
    if (count == 0) return;
    stream.copy(short_in_.data(), reinterpret_cast<const std::byte*>(in),
                count * floats_in_ * sizeof(float));
    launch(stream, reinterpret_cast<float*>(short_in_.data()),
           reinterpret_cast<float*>(short_out_.data()));
    stream.copy(reinterpret_cast<std::byte*>(out), short_out_.data(),
                count * floats_out_ * sizeof(float));
  }

 private:
  void launch(Stream& stream, float* in, float* out) const {
    stream.launch({.cuda = [&](CUstream_st*) {
      execute(in, out);
      return 0;
    }});
  }

  void execute(float* in, float* out) const {
    auto* complex_in = reinterpret_cast<cufftComplex*>(in);
    auto* complex_out = reinterpret_cast<cufftComplex*>(out);
    cufftResult status{};
    if (shape_.kind == Kind::kFromReal) {
      status = cufft_.from_real(plan_, in, complex_out);
    } else if (shape_.kind == Kind::kToReal) {
      status = cufft_.to_real(plan_, complex_in, out);
    } else {
      status = cufft_.complex(plan_, complex_in, complex_out,
                              shape_.is_inverse() ? CUFFT_INVERSE : CUFFT_FORWARD);
    }
    check(status, "run a transform");
  }

  const Cufft& cufft_ = Cufft::get();
  TransformShape shape_;
  std::size_t floats_in_ = shape_.samples_in() * shape_.parts_in();  // Of one transform.
  std::size_t floats_out_ = shape_.samples_out() * shape_.parts_out();
  // A multiple of four, so that every batch is aligned as the first.
  std::size_t batch_ = 4 * std::max<std::size_t>(kBatchSamples / 4 / shape_.size, 1);
  CUctx_st* context_;
  Block short_in_;
  Block short_out_;
  cufftHandle plan_{};
};

}  // namespace

std::unique_ptr<Transforms> make_cufft_transforms(TransformShape shape,
                                                  const std::shared_ptr<Device>& device,
                                                  Stream& stream) {
  return std::make_unique<CufftTransforms>(shape, device, stream);
}
#else
std::unique_ptr<Transforms> make_cufft_transforms(TransformShape /*shape*/,
                                                  const std::shared_ptr<Device>& /*device*/,
                                                  Stream& /*stream*/) {
  throw UserError{"This element needs cuFFT. Install the CUDA toolkit's cufft.h, and build again."};
}
#endif

}  // namespace cudachunk::kernels

#include "config.hpp"
#include "kernels/fft/transforms.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_CUFFT
#include <algorithm>
#include <bit>
#include <map>

#include "kernels/fft/cufft.hpp"
#include "kernels/runtime/cuda_context.hpp"
#endif

namespace cudachunk::kernels {

#if CUDACHUNK_HAVE_CUFFT
namespace {

using Kind = TransformShape::Kind;

// Bounds a plan's work area.
constexpr std::size_t kMostSamples = std::size_t{1} << 25;

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw DeviceError{std::string{"cuFFT could not "} + action +
                    (status == CUFFT_ALLOC_FAILED
                         ? ": the GPU is out of memory. Lower size or chunk-size."
                         : ": its error " + std::to_string(status) + ".")};
}

// A plan fixes its count, and making one stalls. So any count is a sum of powers of two.
class CufftTransforms final : public Transforms {
 public:
  CufftTransforms(TransformShape shape, CUctx_st* context) : shape_{shape}, context_{context} {}

  ~CufftTransforms() override {
    if (process_is_exiting()) return;
    const ContextScope scope{context_};
    for (const auto& [count, plan] : plans_) cufft_.destroy(plan);
  }

  void run(Stream& stream, const float* in, float* out, std::size_t count) override {
    stream.launch({.cuda = [&](CUstream_st* handle) {
      while (count != 0) {
        const std::size_t batch =
            std::bit_floor(std::min(count, std::max<std::size_t>(kMostSamples / shape_.size, 2)));
        execute(plan_for(batch, handle), const_cast<float*>(in), out);
        in += batch * shape_.samples_in() * shape_.parts_in();
        out += batch * shape_.samples_out() * shape_.parts_out();
        count -= batch;
      }
      return 0;
    }});
  }

  cufftHandle plan_for(std::size_t count, CUstream_st* stream) {
    if (const auto known = plans_.find(count); known != plans_.end()) return known->second;
    cufftType type = CUFFT_C2C;
    if (shape_.kind == Kind::kFromReal) type = CUFFT_R2C;
    if (shape_.kind == Kind::kToReal) type = CUFFT_C2R;
    cufftHandle plan{};
    check(cufft_.plan(&plan, static_cast<int>(shape_.size), type, static_cast<int>(count)),
          "plan a transform");
    plans_.emplace(count, plan);
    check(cufft_.set_stream(plan, stream), "use a stream");
    return plan;
  }

 private:
  void execute(cufftHandle plan, float* in, float* out) const {
    auto* complex_in = reinterpret_cast<cufftComplex*>(in);
    auto* complex_out = reinterpret_cast<cufftComplex*>(out);
    cufftResult status{};
    if (shape_.kind == Kind::kFromReal) {
      status = cufft_.from_real(plan, in, complex_out);
    } else if (shape_.kind == Kind::kToReal) {
      status = cufft_.to_real(plan, complex_in, out);
    } else {
      status = cufft_.complex(plan, complex_in, complex_out,
                              shape_.is_inverse() ? CUFFT_INVERSE : CUFFT_FORWARD);
    }
    check(status, "run a transform");
  }

  const Cufft& cufft_ = Cufft::get();
  TransformShape shape_;
  CUctx_st* context_;
  std::map<std::size_t, cufftHandle> plans_;
};

}  // namespace

std::unique_ptr<Transforms> make_cufft_transforms(TransformShape shape,
                                                  const std::shared_ptr<Device>& device,
                                                  Stream& stream) {
  auto transforms = std::make_unique<CufftTransforms>(shape, device->identity().context);
  // The first plan is the slow one, and the one that can be refused.
  stream.launch({.cuda = [&](CUstream_st* handle) {
    transforms->plan_for(1, handle);
    return 0;
  }});
  return transforms;
}
#else
std::unique_ptr<Transforms> make_cufft_transforms(TransformShape /*shape*/,
                                                  const std::shared_ptr<Device>& /*device*/,
                                                  Stream& /*stream*/) {
  throw UserError{"This element needs cuFFT. Install the CUDA toolkit's cufft.h, and build again."};
}
#endif

}  // namespace cudachunk::kernels

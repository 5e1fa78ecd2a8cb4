#include "config.hpp"
#include "kernels/operations/fft/transforms.hpp"
#include "kernels/user_error.hpp"

#if CUDACHUNK_HAVE_CUFFT
#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "kernels/operations/fft/cufft.hpp"
#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/cache.hpp"
#include "kernels/runtime/cuda/context.hpp"
#include "kernels/runtime/log.hpp"
#endif

namespace cudachunk::kernels {

#if CUDACHUNK_HAVE_CUFFT
namespace {

using Kind = TransformShape::Kind;

// The samples in a batch, as powers of two, longest first. Long ones save the gaps between
// launches.
constexpr std::array kBatchBits{25, 24, 23, 22, 19};
constexpr int kReferenceBits = 22;

void check(cufftResult status, const char* action) {
  if (status == CUFFT_SUCCESS) return;
  throw DeviceError{std::string{"cuFFT could not "} + action +
                    (status == CUFFT_ALLOC_FAILED ? ": the GPU is out of memory. Lower size."
                                                  : ": its error " + std::to_string(status) + ".")};
}

// One batch of a fixed number of transforms.
class BatchPlan : Immovable {
 public:
  BatchPlan(TransformShape shape, std::size_t count, CUctx_st* context)
      : shape_{shape}, context_{context} {
    cufftType type = CUFFT_C2C;
    if (shape.kind == Kind::kFromReal) type = CUFFT_R2C;
    if (shape.kind == Kind::kToReal) type = CUFFT_C2R;
    const ContextScope scope{context_};
    const auto plan = [&] {
      return cufft_.plan(&handle_, static_cast<int>(shape.size), type, static_cast<int>(count));
    };
    cufftResult status = plan();
    if (status == CUFFT_ALLOC_FAILED && Cache::shared().clear() != 0) status = plan();
    check(status, "plan a transform");
  }

  ~BatchPlan() {
    if (process_is_exiting()) return;
    const ContextScope scope{context_};
    cufft_.destroy(handle_);
  }

  void run(Stream& stream, const std::byte* in, std::byte* out) const {
    stream.launch({.cuda = [&](CUstream_st* handle) {
      check(cufft_.set_stream(handle_, handle), "use a stream");
      check(execute(const_cast<std::byte*>(in), out), "run a transform");
      return 0;
    }});
  }

  // Its work area, and about as much as its tables may take.
  [[nodiscard]] std::size_t bytes() const {
    const ContextScope scope{context_};
    std::size_t work = 0;
    check(cufft_.work_size(handle_, &work), "measure a plan");
    return work + 8 * shape_.size * sizeof(cufftComplex);
  }

  std::vector<std::byte> results_on_noise;

 private:
  cufftResult execute(void* in, void* out) const {
    auto* complex_in = static_cast<cufftComplex*>(in);
    auto* complex_out = static_cast<cufftComplex*>(out);
    if (shape_.kind == Kind::kFromReal)
      return cufft_.from_real(handle_, static_cast<float*>(in), complex_out);
    if (shape_.kind == Kind::kToReal)
      return cufft_.to_real(handle_, complex_in, static_cast<float*>(out));
    return cufft_.complex(handle_, complex_in, complex_out,
                          shape_.is_inverse() ? CUFFT_INVERSE : CUFFT_FORWARD);
  }

  const Cufft& cufft_ = Cufft::get();
  TransformShape shape_;
  CUctx_st* context_;
  cufftHandle handle_{};
};

// cuFFT chooses its kernels by a plan's count, and they may round differently. So one plan is the
// reference, and another serves only if it gives the same bits on noise. What is left of a chunk
// is padded to the shortest batch that serves.
class CufftTransforms final : public Transforms {
 public:
  CufftTransforms(TransformShape shape, std::shared_ptr<Device> device, Stream& stream)
      : shape_{shape}, device_{std::move(device)} {
    const std::size_t reference = batch_of(kReferenceBits);
    expected_ = (plans_[reference] = make_plan(stream, reference))->results_on_noise;
    shortest_ = plan_for(stream, batch_of(kBatchBits.back())) != nullptr
                    ? batch_of(kBatchBits.back())
                    : reference;
    padded_in_ = zeroed(stream, shortest_ * bytes_in_);
    padded_out_ = zeroed(stream, shortest_ * bytes_out_);
  }

  void run(Stream& stream, const float* samples, float* results, std::size_t count) override {
    const auto* in = reinterpret_cast<const std::byte*>(samples);
    auto* out = reinterpret_cast<std::byte*>(results);
    for (const int bits : kBatchBits) {
      const std::size_t batch = batch_of(bits);
      const BatchPlan* plan = count >= batch ? plan_for(stream, batch) : nullptr;
      for (; plan != nullptr && count >= batch;
           count -= batch, in += batch * bytes_in_, out += batch * bytes_out_)
        plan->run(stream, in, out);
    }
    if (count == 0) return;
    stream.copy(padded_in_->data(), in, count * bytes_in_);
    plans_.at(shortest_)->run(stream, padded_in_->data(), padded_out_->data());
    stream.copy(out, padded_out_->data(), count * bytes_out_);
  }

 private:
  // A multiple of four, so that every batch is aligned as the first.
  [[nodiscard]] std::size_t batch_of(int bits) const {
    return 4 * std::max<std::size_t>((std::size_t{1} << bits) / 4 / shape_.size, 1);
  }

  [[nodiscard]] std::shared_ptr<BatchPlan> make_plan(Stream& stream, std::size_t batch) const {
    const CudaIdentity gpu = device_->identity();
    const std::string key = "cuFFT " + std::to_string(static_cast<int>(shape_.kind)) + ' ' +
                            std::to_string(shape_.size) + ' ' + std::to_string(batch) + " on " +
                            std::to_string(gpu.index);
    return Cache::shared().lend<BatchPlan>(key, [&] {
      const auto plan = std::make_shared<BatchPlan>(shape_, batch, gpu.context);
      plan->results_on_noise = try_out(stream, *plan, batch);
      return Cache::Item{plan, plan->bytes() + plan->results_on_noise.size()};
    });
  }

  [[nodiscard]] std::unique_ptr<Block> zeroed(Stream& stream, std::size_t bytes) const {
    auto block = std::make_unique<Block>(Placement{device_}, Space::kDevice, bytes);
    stream.zero(block->data(), bytes);
    stream.finish();  // No log guards the block, and an exception may free it at once.
    return block;
  }

  // Null if it rounds differently. The first call for a batch may wait for the stream.
  const BatchPlan* plan_for(Stream& stream, std::size_t batch) {
    if (!plans_.contains(batch)) {
      auto plan = make_plan(stream, batch);
      if (plan->results_on_noise != expected_) plan.reset();
      log_info((plan ? "Using cuFFT batches of " : "Avoiding cuFFT batches of ") +
               std::to_string(batch) +
               (plan ? ", which round as" : ", which round otherwise than") +
               " the reference batch");
      plans_[batch] = std::move(plan);
    }
    return plans_[batch].get();
  }

  // The results of the first transforms in a batch, on noise that is always the same.
  [[nodiscard]] std::vector<std::byte> try_out(Stream& stream, const BatchPlan& plan,
                                               std::size_t batch) const {
    const std::size_t count = std::max<std::size_t>(4096 / shape_.size, 1);
    std::vector<float> noise(count * bytes_in_ / sizeof(float));
    std::minstd_rand random;
    for (float& value : noise) value = std::generate_canonical<float, 24>(random) - 0.5F;
    const auto in = zeroed(stream, batch * bytes_in_);
    const auto out = zeroed(stream, batch * bytes_out_);
    device_->copy_now(in->data(), std::as_bytes(std::span{noise}).data(), count * bytes_in_);
    plan.run(stream, in->data(), out->data());
    stream.finish();
    std::vector<std::byte> results(count * bytes_out_);
    device_->copy_now(results.data(), out->data(), results.size());
    return results;
  }

  TransformShape shape_;
  std::shared_ptr<Device> device_;
  std::size_t bytes_in_ =
      shape_.samples_in() * shape_.parts_in() * sizeof(float);  // Of one transform.
  std::size_t bytes_out_ = shape_.samples_out() * shape_.parts_out() * sizeof(float);
  std::map<std::size_t, std::shared_ptr<BatchPlan>> plans_;  // By batch.
  std::vector<std::byte> expected_;
  std::size_t shortest_ = 0;
  std::unique_ptr<Block> padded_in_;
  std::unique_ptr<Block> padded_out_;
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

#include <cuda_runtime_api.h>

#include <cmath>
#include <map>
#include <mutex>
#include <string>

#include "kernels/runtime/cache.hpp"
#include "kernels/runtime/cuda/context.hpp"
#include "kernels/runtime/cuda/error.hpp"
#include "kernels/runtime/cuda/module.hpp"
#include "kernels/runtime/device.hpp"

namespace cudachunk {
namespace {

// Clean-up cannot report a failure, and the next checked call will find a lasting one.
template <class Call>
void clean_up(CUctx_st* context, Call call) noexcept {
  if (process_is_exiting()) return;
  const ContextScope scope{context};
  if (call() != cudaSuccess) static_cast<void>(cudaGetLastError());
}

class CudaEvent final : public Event {
 public:
  CudaEvent(CUctx_st* context, Timing timing) : context_{context} {
    const ContextScope scope{context_};
    const unsigned flags = timing == Timing::kOn ? cudaEventDefault : cudaEventDisableTiming;
    check(cudaEventCreateWithFlags(&handle_, flags), "create an event");
  }
  ~CudaEvent() override {
    clean_up(context_, [&] { return cudaEventDestroy(handle_); });
  }

  static cudaEvent_t handle(const Event& event) {
    return static_cast<const CudaEvent&>(event).handle_;
  }

  [[nodiscard]] bool reached() const override {
    const ContextScope scope{context_};
    const cudaError_t status = cudaEventQuery(handle_);
    if (status == cudaErrorNotReady) return false;
    check(status, "finish its work");
    return true;
  }

  [[nodiscard]] std::chrono::nanoseconds since(const Event& earlier) const override {
    const ContextScope scope{context_};
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, handle(earlier), handle_), "time its work");
    return std::chrono::nanoseconds{std::llround(double{milliseconds} * 1e6)};
  }

 private:
  CUctx_st* context_;
  cudaEvent_t handle_{};
};

class CudaStreamView : public Stream {
 public:
  CudaStreamView(CUctx_st* context, cudaStream_t handle) : context_{context}, handle_{handle} {}

  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const ContextScope scope{context_};
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_), "start a copy");
  }

  void copy(const RowCopy& rectangle) override {
    const auto& [to, from, to_stride, from_stride, rows, row_bytes] = rectangle;
    if (to_stride == row_bytes && from_stride == row_bytes) {
      copy(to, from, rows * row_bytes);
      return;
    }
    const ContextScope scope{context_};
    check(cudaMemcpy2DAsync(to, to_stride, from, from_stride, row_bytes, rows, cudaMemcpyDefault,
                            handle_),
          "start a copy");
  }

  void zero(std::byte* to, std::size_t bytes) override {
    const ContextScope scope{context_};
    check(cudaMemsetAsync(to, 0, bytes, handle_), "clear memory");
  }

  void launch(Kernel kernel) override {
    const ContextScope scope{context_};
    check(static_cast<cudaError_t>(kernel.cuda(handle_)), "launch a kernel");
  }

  void record(Event& event) override {
    const ContextScope scope{context_};
    check(cudaEventRecord(CudaEvent::handle(event), handle_), "record an event");
  }

  void wait(const Event& event) override {
    const ContextScope scope{context_};
    check(cudaStreamWaitEvent(handle_, CudaEvent::handle(event)), "order two streams");
  }

  void finish() noexcept override {}

 protected:
  [[nodiscard]] CUctx_st* context() const noexcept { return context_; }
  [[nodiscard]] cudaStream_t handle() const noexcept { return handle_; }

 private:
  CUctx_st* context_;
  cudaStream_t handle_;
};

class CudaStream final : public CudaStreamView {
 public:
  explicit CudaStream(CUctx_st* context) : CudaStreamView{context, create(context)} {}
  ~CudaStream() override {
    clean_up(context(), [&] { return cudaStreamDestroy(handle()); });
  }

  void finish() noexcept override {
    clean_up(context(), [&] { return cudaStreamSynchronize(handle()); });
  }

  void synchronize() {
    const ContextScope scope{context()};
    check(cudaStreamSynchronize(handle()), "finish a copy");
  }

 private:
  static cudaStream_t create(CUctx_st* context) {
    const ContextScope scope{context};
    cudaStream_t handle{};
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
    return handle;
  }
};

// One of the device's lasting streams, which is free again when this goes.
class LentStream final : public CudaStreamView {
 public:
  LentStream(CUctx_st* context, std::shared_ptr<CudaStream> stream)
      : CudaStreamView{context, cuda_handle(*stream)}, stream_{std::move(stream)} {}

  void finish() noexcept override { stream_->finish(); }

 private:
  std::shared_ptr<CudaStream> stream_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index)
      : index_{index}, context_{retain_primary_context(index)}, service_{context_} {
    const ContextScope scope{context_};
    check(cudaGetDeviceProperties(&properties_, index), "describe the GPU");
  }

  [[nodiscard]] Backend backend() const noexcept override { return Backend::kCuda; }
  [[nodiscard]] std::string name() const override { return std::data(properties_.name); }
  [[nodiscard]] std::size_t memory_bytes() const noexcept override {
    return properties_.totalGlobalMem;
  }
  [[nodiscard]] CudaIdentity identity() const noexcept override {
    return {index_, context_, properties_.major * 10 + properties_.minor};
  }

  std::unique_ptr<Stream> make_stream(std::string_view /*owner*/) override {
    return std::make_unique<CudaStream>(context_);
  }
  std::unique_ptr<Stream> make_lasting_stream(std::string_view /*owner*/) override {
    const std::scoped_lock lock{lasting_mutex_};
    const auto free = std::ranges::find(lasting_, 1, &std::shared_ptr<CudaStream>::use_count);
    return std::make_unique<LentStream>(
        context_, free != lasting_.end()
                      ? *free
                      : lasting_.emplace_back(std::make_shared<CudaStream>(context_)));
  }
  std::unique_ptr<Stream> borrow_stream(CUstream_st* handle) override {
    return std::make_unique<CudaStreamView>(context_, handle);
  }
  std::unique_ptr<Event> make_event(Timing timing) override {
    return std::make_unique<CudaEvent>(context_, timing);
  }

  std::unique_ptr<Module> load(const std::string& image, const std::vector<std::string>& entries,
                               int shared_bytes) override {
    return load_cuda_module(context_, image, entries, shared_bytes);
  }

  // Allocating and freeing would be half of a later pipeline's start and stop.
  std::byte* allocate(Space space, std::size_t bytes) override {
    const std::string key = (space == Space::kDevice ? "device " : "pinned ") +
                            std::to_string(bytes) + " on " + std::to_string(index_);
    const auto memory = Cache::shared().lend<void>(key, [&] {
      const auto free = [context = context_, space](void* data) {
        clean_up(context,
                 [&] { return space == Space::kDevice ? cudaFree(data) : cudaFreeHost(data); });
      };
      return Cache::Item{{allocate_anew(space, bytes), free}, bytes};
    });
    const std::scoped_lock lock{loans_mutex_};
    loans_.emplace(memory.get(), memory);
    return static_cast<std::byte*>(memory.get());
  }

  void release(Space /*space*/, std::byte* data) noexcept override {
    if (process_is_exiting()) return;  // A forked child may have inherited a held lock.
    std::unique_lock lock{loans_mutex_};
    const auto returned = loans_.extract(data);
    lock.unlock();  // The cache may free other memory to make room.
  }

  void copy_now(std::byte* to, const std::byte* from, std::size_t bytes) override {
    const std::scoped_lock lock{service_mutex_};
    service_.copy(to, from, bytes);
    service_.synchronize();
  }

 private:
  void* allocate_anew(Space space, std::size_t bytes) {
    const ContextScope scope{context_};
    for (bool again = false;; again = true) {
      void* data = nullptr;
      const cudaError_t status = space == Space::kDevice
                                     ? cudaMalloc(&data, bytes)
                                     : cudaHostAlloc(&data, bytes, cudaHostAllocPortable);
      if (status != cudaErrorMemoryAllocation) {
        check(status, "allocate memory");
        return data;
      }
      static_cast<void>(cudaGetLastError());
      if (again || Cache::shared().clear() == 0) throw OutOfMemory{space, bytes};
    }
  }

  int index_;
  CUctx_st* context_;
  cudaDeviceProp properties_{};
  std::mutex service_mutex_;
  CudaStream service_;  // cudaMemcpy would use the default stream.
  std::mutex lasting_mutex_;
  std::vector<std::shared_ptr<CudaStream>> lasting_;
  std::mutex loans_mutex_;
  std::map<const void*, std::shared_ptr<void>> loans_;  // From the cache, by address.
};

}  // namespace

int count_gpus() {
  // A missing driver and an old one give the same error; only the version tells them apart.
  int version = 0;
  if (cudaDriverGetVersion(&version) == cudaSuccess && version == 0) {
    throw NoGpu{"No NVIDIA driver is installed"};
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) {
    static_cast<void>(cudaGetLastError());
    throw NoGpu{"The NVIDIA driver sees no GPU"};
  }
  check(status, "start");
  return count;
}

std::string bus_id_of(int index) {
  std::array<char, 32> id{};
  check(cudaDeviceGetPCIBusId(id.data(), id.size(), index), "find the GPU on its bus");
  return id.data();
}

std::shared_ptr<Device> open_cuda_device(int index) {
  static std::mutex mutex;
  // Never destroyed: static destructors run too late to call CUDA.
  static auto& devices = *new std::map<int, std::shared_ptr<Device>>;

  const int count = count_gpus();
  if (index < 0 || index >= count) {
    throw DeviceError{"There is no GPU " + std::to_string(index) + ": this process sees " +
                      std::to_string(count) + ". Set cuda-device-id from 0 to " +
                      std::to_string(count - 1) + ", or check CUDA_VISIBLE_DEVICES."};
  }
  const std::scoped_lock lock{mutex};
  auto& device = devices[index];
  if (!device) device = std::make_shared<CudaDevice>(index);
  return device;
}

}  // namespace cudachunk

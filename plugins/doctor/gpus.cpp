#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "config.hpp"
#include "kernels/operations/common/rearrange.hpp"
#include "kernels/runtime/block_pool.hpp"
#include "kernels/runtime/cuda/symbol.hpp"
#include "plugins/doctor/doctor.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk::doctor {
namespace {

// The driver's management library, which knows what CUDA does not. Its functions return 0 if they
// succeed.
class Nvml {
 public:
  Nvml() {
    int (*start)() = find("nvmlInit_v2");
    is_ready_ = start != nullptr && start() == 0;
  }

  [[nodiscard]] std::string driver() const {
    int (*get_release)(char*, unsigned) = find("nvmlSystemGetDriverVersion");
    int (*get_cuda)(int*) = find("nvmlSystemGetCudaDriverVersion");
    std::array<char, 96> release{};
    int cuda = 0;
    if (!is_ready_ || get_release(release.data(), release.size()) != 0 || get_cuda(&cuda) != 0)
      return "not found. This build needs one for CUDA " CUDACHUNK_CUDA_MAJOR " or later.";
    return StringPtr{g_strdup_printf("%s, for CUDA %d.%d; this build needs %s", release.data(),
                                     cuda / 1000, cuda % 1000 / 10, CUDACHUNK_CUDA_MAJOR)}
        .get();
  }

  // An idle link slows down, so ask just after a copy.
  [[nodiscard]] std::string link(const std::string& bus_id) const {
    int (*open)(const char*, void**) = find("nvmlDeviceGetHandleByPciBusId_v2");
    void* gpu = nullptr;
    bool is_known = is_ready_ && open(bus_id.c_str(), &gpu) == 0;
    const auto ask = [&](const char* name) {
      int (*get)(void*, unsigned*) = find(name);
      unsigned value = 0;
      is_known = is_known && get(gpu, &value) == 0;
      return std::to_string(value);
    };
    const std::string now =
        ask("nvmlDeviceGetCurrPcieLinkGeneration") + " x" + ask("nvmlDeviceGetCurrPcieLinkWidth");
    const std::string most =
        ask("nvmlDeviceGetMaxPcieLinkGeneration") + " x" + ask("nvmlDeviceGetMaxPcieLinkWidth");
    if (!is_known) return "the driver does not tell";
    return "PCIe " + now + (now == most ? "" : ", though it could be " + most);
  }

 private:
  [[nodiscard]] Symbol find(const char* name) const {
    return {library_ != nullptr ? dlsym(library_, name) : nullptr};
  }

  void* library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  bool is_ready_ = false;
};

// The best of some copies between pinned memory and the GPU, each way alone.
std::string measure_speed(const std::shared_ptr<Device>& device) {
  constexpr std::size_t kBytes = std::size_t{64} << 20;
  constexpr int kCopies = 8;
  const Block host{{device}, Space::kPinned, kBytes};
  const Block gpu{{device}, Space::kDevice, kBytes};
  std::memset(host.data(), 0, kBytes);
  FencedStream stream{device, "doctor"};
  kernels::load_rearrange(stream.stream());  // It fails if the build has no code for this GPU.
  const auto best_rate = [&](const Block& to, const Block& from) {
    auto least = std::chrono::nanoseconds::max();
    for (int copy = 0; copy < kCopies; ++copy) {
      const Fence start = stream.mark(Timing::kOn);
      stream.stream().copy(to.data(), from.data(), kBytes);
      const Fence end = stream.mark(Timing::kOn);
      end.wait();
      least = std::min(least, end.since(start));
    }
    return double{kBytes} / static_cast<double>(least.count());
  };
  const double up = best_rate(gpu, host);
  return StringPtr{g_strdup_printf("%.1f GB/s up, %.1f GB/s down", up, best_rate(host, gpu))}.get();
}

bool print_gpu(std::ostream& out, int index, const Nvml& nvml) try {
  const auto device = open_cuda_device(index);
  print_row(out, "GPU " + std::to_string(index),
            device->name() + ", sm_" + std::to_string(device->identity().architecture) + ", " +
                std::to_string(device->memory_bytes() >> 20) + " MiB");
  const std::string speed = measure_speed(device);
  print_row(out, "  link", nvml.link(bus_id_of(index)));
  print_row(out, "  measured", speed);
  return true;
} catch (const DeviceError& error) {
  print_row(out, "GPU " + std::to_string(index), error.what());
  return false;
}

}  // namespace

bool print_gpus(std::ostream& out) try {
  out << "\nNVIDIA\n";
  const Nvml nvml;
  print_row(out, "driver", nvml.driver());
  bool all_work = true;
  for (int index = 0; index < count_gpus(); ++index) all_work &= print_gpu(out, index, nvml);
  return all_work;
} catch (const NoGpu& absent) {
  print_row(out, "GPUs",
            absent.what() + std::string{", so pipelines run on the slow host back end."});
  return true;
} catch (const DeviceError& error) {
  print_row(out, "GPUs", error.what());
  return false;
}

}  // namespace cudachunk::doctor

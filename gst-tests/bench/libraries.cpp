// cudachunkfft and cudachunkmatmul on data that is already on the device, against the bare calls.

#include <iostream>

#include "config.hpp"
#include "gst-tests/bench/sections.hpp"

#if CUDACHUNK_HAVE_CUFFT && CUDACHUNK_HAVE_CUBLAS
#include <cublas_v2.h>

#include "gst-tests/bench/resident.hpp"
#include "gst-tests/support/npy_file.hpp"
#include "gst-tests/support/scratch.hpp"
#include "kernels/operations/fft/cufft.hpp"
#include "kernels/runtime/cuda/context.hpp"

namespace cudachunk::bench {
namespace {

constexpr std::size_t kChunk = Resident::kChunk;
constexpr int kChunks = Resident::kChunks;

struct Cublas : ToolkitLibrary {
  decltype(&cublasCreate_v2) create = find("cublasCreate_v2");
  decltype(&cublasDestroy_v2) destroy = find("cublasDestroy_v2");
  decltype(&cublasSetStream_v2) set_stream = find("cublasSetStream_v2");
  decltype(&cublasSgemm_v2) multiply = find("cublasSgemm_v2");
};

void must(int status) {
  require_same("A library call", status == 0 ? "" : "its status is " + std::to_string(status));
}

// Both sides are timed by the host's clock, until their last chunk has ended.
class Contest {
 public:
  void run(const std::string& name, const std::string& element, const std::string& fields,
           const std::function<void()>& bare, std::optional<Target> target) {
    Resident ours{in, element, fields};
    const auto rates = medians({[&] { return ours.pass(); },
                                [&] {
                                  return rate_of(kChunks * kChunk, [&] {
                                    for (int i = 0; i < kChunks; ++i) bare();
                                    stream->finish();
                                  });
                                }});
    if (target) {
      Bytes expected(kChunk);
      device->copy_now(std::as_writable_bytes(std::span{expected}).data(), out.data(), kChunk);
      require_close(element, ours.output(), expected);
    }
    print_row(name, rates[0], "the bare call", rates[1], target);
  }

  std::shared_ptr<Device> device = open_cuda_device(0);
  BlockPtr in = Resident::block_of(Resident::values());
  Block out{{device}, Space::kDevice, kChunk};
  std::unique_ptr<Stream> stream = device->make_stream("bench");
};

void bench_fft(Contest& contest) {
  const auto& cufft = kernels::Cufft::get();
  cufftHandle plan{};
  must(cufft.plan(&plan, 4096, CUFFT_C2C, kChunk / 8 / 4096));
  must(cufft.set_stream(plan, cuda_handle(*contest.stream)));
  const auto bare = [&] {
    must(cufft.complex(plan, reinterpret_cast<cufftComplex*>(contest.in->data()),
                       reinterpret_cast<cufftComplex*>(contest.out.data()), CUFFT_FORWARD));
  };
  contest.run("fft of 4096", "cudachunkfft size=4096", "type=complex64,dims=<0>", bare,
              Target{0.85});
  contest.run("the same with a window", "cudachunkfft size=4096 window=hann",
              "type=complex64,dims=<0>", bare, std::nullopt);
  cufft.destroy(plan);
}

void bench_matmul(Contest& contest, int side) {
  OptionalLibrary classic = kCublas;
  classic.variable = "GST_CUDACHUNK_CUBLAS";
  const Cublas cublas{ToolkitLibrary{classic, "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)}};
  cublasHandle_t handle{};
  must(cublas.create(&handle));
  must(cublas.set_stream(handle, cuda_handle(*contest.stream)));
  const Scratch files;
  const std::string length = std::to_string(side);
  // The input starts with the same values, so the bare call finds its matrix there.
  const std::string file = files.write("m.npy", npy_file("'<f4'", '(' + length + ',' + length + ')',
                                                         bytes_of(Resident::values(side * side))));
  const auto* in = reinterpret_cast<const float*>(contest.in->data());
  const auto bare = [&] {
    const float one = 1;
    const float zero = 0;
    must(cublas.multiply(handle, CUBLAS_OP_N, CUBLAS_OP_N, side,
                         static_cast<int>(kChunk / 4 / side), side, &one, in, side, in, side, &zero,
                         reinterpret_cast<float*>(contest.out.data()), side));
  };
  contest.run("matmul by " + length + " x " + length, "cudachunkmatmul matrix=" + file,
              "type=float32,dims=<0," + length + '>', bare, Target{0.85});
  cublas.destroy(handle);
}

}  // namespace

void bench_libraries(Yardstick& /*yardstick*/) {
  print_heading("Chunks of 256 MiB that are already on the device", "GB/s");
  Contest contest;
  const ContextScope scope{contest.device->identity().context};
  bench_fft(contest);
  for (const int side : {16, 64, 1024}) bench_matmul(contest, side);
}

}  // namespace cudachunk::bench
#else
void cudachunk::bench::bench_libraries(Yardstick& /*yardstick*/) {
  std::cout << "\n(This build lacks cuFFT or cuBLAS.)\n";
}
#endif

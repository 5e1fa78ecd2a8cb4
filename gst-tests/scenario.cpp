// Tests that need a fresh process with a GPU. The suite runs this program and reads its output.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <iostream>
#include <stdexcept>

#include "gst-tests/support/device/busy_stage.hpp"
#include "gst-tests/support/pipeline.hpp"
#include "gst-tests/support/reference.hpp"
#include "gst-tests/support/source.hpp"

namespace cudachunk::test {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error{what};
}

CUcontext current_context() {
  void* symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
  CUcontext context = nullptr;
  reinterpret_cast<decltype(&cuCtxGetCurrent)>(symbol)(&context);
  return context;
}

// Starts, feeds and stops the main job from this thread, whose CUDA state must not change.
void run_main_job() {
  CUcontext before = current_context();
  const Bytes input = random_floats(3'000'000);
  Bytes output;
  {
    Pipeline pipeline{
        "cudachunkupload name=up backend=cuda ! cudachunkscale ! cudachunkdownload ! fakesink "
        "name=sink async=false"};
    pipeline.on_buffer("sink", append_to(output));
    Source source{pipeline["up"]};
    require(pipeline.reach(GST_STATE_PLAYING), "The pipeline does not start");
    source.start("");
    source.push(input, kMiB);
    source.drain();
    require(current_context() == before, "The current context changed while playing");
  }
  require(output == doubled(input), "The pipeline's output is wrong");
  require(current_context() == before, "The current context changed");
}

void share_cuda(bool application_first) {
  if (!application_first) run_main_job();
  void* memory = nullptr;
  require(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync) == cudaSuccess, "Cannot set flags");
  require(cudaMalloc(&memory, 1) == cudaSuccess && cudaMemset(memory, 42, 1) == cudaSuccess,
          "Cannot use CUDA");
  run_main_job();

  unsigned flags = 0;
  int device = -1;
  char value = 0;
  require(cudaGetDeviceFlags(&flags) == cudaSuccess &&
              (flags & cudaDeviceScheduleMask) == cudaDeviceScheduleBlockingSync,
          "The flags changed");
  require(cudaGetDevice(&device) == cudaSuccess && device == 0, "The device changed");
  require(cudaMemcpy(&value, memory, 1, cudaMemcpyDefault) == cudaSuccess && value == 42,
          "The application's memory is lost");
  std::cout << "both work\n";
}

void fault() {
  Pipeline pipeline{
      "fakesrc sizetype=fixed sizemax=1000000 filltype=zero num-buffers=50 ! cudachunkupload "
      "backend=cuda max-delay=0 ! "
      "testbusy fault-at=10 ! cudachunkdownload ! fakesink"};
  std::cout << pipeline.run() << '\n';
  pipeline.set_state(GST_STATE_READY);
  require(pipeline.pop(GST_MESSAGE_EOS, 0) == nullptr, "EOS followed the error");
  if (pipeline.set_state(GST_STATE_NULL) == GST_STATE_CHANGE_SUCCESS) std::cout << "reached NULL\n";
}

}  // namespace
}  // namespace cudachunk::test

int main(int argc, char** argv) try {
  using namespace cudachunk::test;
  gst_init(&argc, &argv);
  register_busy_stage();
  const std::string name = argc == 2 ? argv[1] : "";
  if (name == "fault") {
    fault();
  } else {
    require(name == "application-first" || name == "application-last", "No such scenario");
    share_cuda(name == "application-first");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

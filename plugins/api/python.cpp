// What the Python package calls through ctypes, beyond the public API.
//
// Deleters and capsule destructors must be native. They run without the GIL, with an exception
// pending, or while the interpreter ends, and a callback into Python survives none of that.
// A package may be older than the library, so these signatures never change.

#include <dlfcn.h>

#include <mutex>
#include <shared_mutex>

#include "kernels/runtime/cuda/symbol.hpp"
#include "plugins/api/dlpack.hpp"
#include "plugins/gobject/error.hpp"
#include "plugins/settings/onnx_library.hpp"

using namespace cudachunk;

namespace {

// Of Python's stable ABI, found in the process, so that the library needs no Python to build.
struct Capsules {
  using Destructor = void (*)(void*);

  void* (*make)(void*, const char*, Destructor) = Symbol{dlsym(RTLD_DEFAULT, "PyCapsule_New")};
  int (*is_valid)(void*, const char*) = Symbol{dlsym(RTLD_DEFAULT, "PyCapsule_IsValid")};
  void* (*pointer)(void*, const char*) = Symbol{dlsym(RTLD_DEFAULT, "PyCapsule_GetPointer")};
  int (*rename)(void*, const char*) = Symbol{dlsym(RTLD_DEFAULT, "PyCapsule_SetName")};
};

const Capsules& capsules() {
  static const Capsules functions;
  return functions;
}

// Null if the capsule is of another kind, or has been consumed.
template <class Kind>
Kind* contents(void* capsule) {
  if (capsules().is_valid(capsule, Kind::kCapsule) == 0) return nullptr;
  return static_cast<Kind*>(capsules().pointer(capsule, Kind::kCapsule));
}

template <class Kind>
void* capsule_of(std::unique_ptr<Loan> loan, bool copied) {
  return capsules().make(dlpack::lend<Kind>(std::move(loan), copied), Kind::kCapsule,
                         [](void* capsule) {
                           if (Kind* unused = contents<Kind>(capsule)) unused->deleter(unused);
                         });
}

// A producer's deleter takes the GIL, which ends the calling thread once Python is finalising.
std::shared_mutex interpreter_mutex;
bool interpreter_is_ending = false;

template <class Kind>
gchar* adopt(void* capsule, Kind* managed, const char* used, GstBuffer* into) {
  if (!dlpack::is_dense(managed->tensor)) return nullptr;
  auto [memory, caps] = dlpack::adopt(managed->tensor, [managed] {
    const std::shared_lock lock{interpreter_mutex};
    if (!interpreter_is_ending && managed->deleter != nullptr) managed->deleter(managed);
  });
  capsules().rename(capsule, used);
  gst_buffer_append_memory(into, memory.release());
  return gst_caps_to_string(caps.get());
}

}  // namespace

extern "C" {

// Without the GIL, as it may wait. The result is for cudachunk_python_capsule().
void* cudachunk_python_lend(GstBuffer* buffer, const GstCaps* caps, gboolean ordered,
                            CUstream_st* stream, GError** error) {
  return reporting_to(error, [&] {
    auto loan = std::make_unique<Loan>(
        buffer, caps, ordered ? std::optional{Access::kRead} : std::nullopt, stream);
    if (!loan->is_reachable())
      throw FormatError{
          "The frame lies in another CUDA context, and copying it needs a stream other than -1."};
    return loan.release();
  });
}

// With the GIL. It takes the loan.
void* cudachunk_python_capsule(void* loan, gboolean versioned, gboolean copied) noexcept {
  std::unique_ptr<Loan> owned{static_cast<Loan*>(loan)};
  return versioned ? capsule_of<dlpack::ManagedVersioned>(std::move(owned), copied != FALSE)
                   : capsule_of<dlpack::Managed>(std::move(owned), copied != FALSE);
}

CUstream_st* cudachunk_python_stream(int gpu, GError** error) {
  return reporting_to(error, [&] { return dlpack::consumer_stream(gpu); });
}

// With the GIL. Appends the tensor's memory and returns its caps; null without an error if the
// tensor is not dense.
gchar* cudachunk_python_adopt(void* capsule, GstBuffer* into, GError** error) {
  return reporting_to(error, [&] {
    if (auto* managed = contents<dlpack::Managed>(capsule))
      return adopt(capsule, managed, "used_dltensor", into);
    auto* managed = contents<dlpack::ManagedVersioned>(capsule);
    if (managed == nullptr || managed->major != 1)
      throw FormatError{"__dlpack__ gave no unused capsule of DLPack 0 or 1."};
    return adopt(capsule, managed, "used_dltensor_versioned", into);
  });
}

void cudachunk_python_onnxruntime(const char* folder) { set_onnx_runtime_package(folder); }

// Without the GIL. Tensors that are still adopted are left to the operating system.
void cudachunk_python_exit() {
  const std::scoped_lock lock{interpreter_mutex};
  interpreter_is_ending = true;
}

}  // extern "C"

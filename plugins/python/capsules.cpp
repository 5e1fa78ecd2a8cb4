#include "plugins/python/capsules.hpp"

#include <dlfcn.h>

#include <mutex>
#include <shared_mutex>

#include "kernels/runtime/cuda/symbol.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk::python {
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
void* make_capsule(std::unique_ptr<Loan> loan, bool copied) {
  return capsules().make(dlpack::lend<Kind>(std::move(loan), copied), Kind::kCapsule,
                         [](void* capsule) {
                           if (Kind* unused = contents<Kind>(capsule)) unused->deleter(unused);
                         });
}

// A producer's deleter takes the GIL, which ends the calling thread once Python is finalising.
std::shared_mutex interpreter_mutex;
bool interpreter_is_ending = false;

template <class Kind>
bool hand_over(void* capsule, Kind* managed, const char* used, const Consumer& consumer) {
  if (!dlpack::is_dense(managed->tensor)) return false;
  consumer(managed->tensor, [managed] {
    const std::shared_lock lock{interpreter_mutex};
    if (!interpreter_is_ending && managed->deleter != nullptr) managed->deleter(managed);
  });
  capsules().rename(capsule, used);
  return true;
}

}  // namespace

void* capsule_of(std::unique_ptr<Loan> loan, bool versioned, bool copied) {
  return versioned ? make_capsule<dlpack::ManagedVersioned>(std::move(loan), copied)
                   : make_capsule<dlpack::Managed>(std::move(loan), copied);
}

bool consume(void* capsule, const Consumer& consumer) {
  if (auto* managed = contents<dlpack::Managed>(capsule))
    return hand_over(capsule, managed, "used_dltensor", consumer);
  auto* managed = contents<dlpack::ManagedVersioned>(capsule);
  if (managed == nullptr || managed->major != 1)
    throw FormatError{"__dlpack__ gave no unused capsule of DLPack 0 or 1."};
  return hand_over(capsule, managed, "used_dltensor_versioned", consumer);
}

void note_interpreter_ending() {
  const std::scoped_lock lock{interpreter_mutex};
  interpreter_is_ending = true;
}

}  // namespace cudachunk::python

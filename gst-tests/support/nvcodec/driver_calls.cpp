#include "gst-tests/support/nvcodec/driver_calls.hpp"

#include <dlfcn.h>

#include <mutex>

#include "config.hpp"

#if CUDACHUNK_HAVE_CUDA && __has_include(<cupti_callbacks.h>)
#include <cupti_callbacks.h>
#define CUPTI(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))
#endif

namespace cudachunk::test {

struct DriverCalls::State {
#ifdef CUPTI
  State() {
    const CUpti_CallbackFunc count = [](void* data, CUpti_CallbackDomain, CUpti_CallbackId,
                                        const void* details) {
      const auto& call = *static_cast<const CUpti_CallbackData*>(details);
      if (call.callbackSite != CUPTI_API_ENTER) return;
      auto& self = *static_cast<State*>(data);
      const std::scoped_lock lock{self.mutex};
      ++self.counts[call.functionName];
    };
    counting = library != nullptr &&
               CUPTI(cuptiSubscribe)(&subscriber, count, this) == CUPTI_SUCCESS &&
               CUPTI(cuptiEnableDomain)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS;
  }
  ~State() {
    if (subscriber != nullptr) CUPTI(cuptiUnsubscribe)(subscriber);
  }

  void* library = dlopen(("libcupti.so." + std::to_string(CUDA_VERSION / 1000)).c_str(), RTLD_NOW);
  CUpti_SubscriberHandle subscriber = nullptr;
#endif
  bool counting = false;
  std::mutex mutex;
  std::map<std::string, std::size_t> counts;
};

DriverCalls::DriverCalls() : state_{std::make_unique<State>()} {}

DriverCalls::~DriverCalls() = default;

bool DriverCalls::counting() const noexcept { return state_->counting; }

std::map<std::string, std::size_t> DriverCalls::counts() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->counts;
}

}  // namespace cudachunk::test

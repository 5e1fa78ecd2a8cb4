#include "plugins/memory/device_choice.hpp"

#include <array>
#include <optional>
#include <string>

#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

constexpr const char* kVariable = "GST_CUDACHUNK_BACKEND";
constexpr const char* kContextType = "gst.cudachunk.device";

constexpr std::array<GEnumValue, 4> kBackends{{
    {static_cast<int>(BackendChoice::kAuto), "The GPU, or the host if there is none", "auto"},
    {static_cast<int>(BackendChoice::kCuda), "The GPU, or an error", "cuda"},
    {static_cast<int>(BackendChoice::kHost), "Threads on the host, for development", "host"},
    {},
}};

std::optional<BackendChoice> backend_from_environment() {
  const char* word = g_getenv(kVariable);
  if (word == nullptr || *word == '\0') return BackendChoice::kAuto;
  for (const GEnumValue& backend : kBackends) {
    if (backend.value_nick != nullptr && g_ascii_strcasecmp(word, backend.value_nick) == 0) {
      return static_cast<BackendChoice>(backend.value);
    }
  }
  return std::nullopt;
}

using SharedDevice = std::shared_ptr<Device>;

GType shared_device_type() {
  static const GType type = g_boxed_type_register_static(
      "GstCudaChunkDevice",
      [](gpointer from) -> gpointer { return new SharedDevice{*static_cast<SharedDevice*>(from)}; },
      [](gpointer device) { delete static_cast<SharedDevice*>(device); });
  return type;
}

SharedDevice device_from_context(GstElement* element) {
  if (element == nullptr) return nullptr;
  const ContextPtr context{gst_element_get_context(element, kContextType)};
  if (!context) return nullptr;
  const GValue* value = gst_structure_get_value(gst_context_get_structure(context.get()), "device");
  return *static_cast<SharedDevice*>(g_value_get_boxed(value));
}

}  // namespace

GType backend_choice_type() {
  static const GType type = g_enum_register_static("GstCudaChunkBackend", kBackends.data());
  return type;
}

BackendChoice default_backend() noexcept {
  return backend_from_environment().value_or(BackendChoice::kAuto);
}

std::shared_ptr<Device> choose_device(GstElement* element, BackendChoice backend, int index,
                                      unsigned local_rank) {
  if (backend == BackendChoice::kAuto && !backend_from_environment()) {
    throw SettingsError{std::string{kVariable} + "=" + g_getenv(kVariable) +
                        " is not a back end. Use auto, cuda or host."};
  }
  if (auto device = device_from_context(element)) return device;
  if (backend == BackendChoice::kHost) {
    if (element != nullptr) log_info("Choosing the host back end, as asked");
    return open_host_device();
  }
  try {
    const int chosen =
        index >= 0 ? index : static_cast<int>(local_rank % std::max(count_gpus(), 1));
    if (element != nullptr) {
      log_info("Choosing GPU " + std::to_string(chosen) +
               (index >= 0 ? ", as asked"
                           : " for rank " + std::to_string(local_rank) + " of this host"));
    }
    return open_cuda_device(chosen);
  } catch (const NoGpu& absent) {
    // Whoever names a GPU does not want a stand-in.
    if (backend == BackendChoice::kCuda || index >= 0) {
      throw NoGpu{std::string{absent.what()} + ", so " +
                  (index >= 0 ? "cuda-device-id=" + std::to_string(index) : "backend=cuda") +
                  " cannot be served. Set backend=host to run without a GPU."};
    }
    if (element == nullptr) return open_host_device();
    GST_ELEMENT_WARNING(element, RESOURCE, NOT_FOUND,
                        ("%s, so this runs on the slow host back end. Set backend=host or %s=host "
                         "to silence this warning.",
                         absent.what(), kVariable),
                        (nullptr));
    return open_host_device();
  }
}

ContextPtr make_device_context(std::shared_ptr<Device> device) {
  ContextPtr context{gst_context_new(kContextType, TRUE)};
  gst_structure_set(gst_context_writable_structure(context.get()), "device", shared_device_type(),
                    &device, nullptr);
  return context;
}

}  // namespace cudachunk

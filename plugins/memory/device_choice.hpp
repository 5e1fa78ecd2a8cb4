// Which device a pipeline runs on.
#pragma once

#include <memory>

#include "kernels/runtime/device.hpp"
#include "plugins/gobject/owned.hpp"

namespace cudachunk {

enum class BackendChoice : std::uint8_t { kAuto, kCuda, kHost };

[[nodiscard]] GType backend_choice_type();

/// What GST_CUDACHUNK_BACKEND says. An unknown word gives `auto` here, and an error when used.
[[nodiscard]] BackendChoice default_backend() noexcept;

/// Opens the device that the element's settings or its context ask for. Index -1 is automatic:
/// processes take the GPUs in turn, by their `local_rank`.
/// Falling back to the host posts a warning, unless the element is null.
[[nodiscard]] std::shared_ptr<Device> choose_device(GstElement* element, BackendChoice backend,
                                                    int index, unsigned local_rank = 0);

/// A context that makes the elements it is set on use `device`, whatever their settings.
/// Tests put delays and faults under a pipeline this way.
[[nodiscard]] ContextPtr make_device_context(std::shared_ptr<Device> device);

}  // namespace cudachunk

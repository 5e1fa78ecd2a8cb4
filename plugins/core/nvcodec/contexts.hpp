// Agreeing on a CUDA context with nvcodec's elements.
//
// Left alone they make a private one, whose memory our kernels cannot reach. So a stage that is
// asked offers the GPU's primary context, unless the application or another element has one.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "kernels/runtime/device.hpp"
#include "plugins/core/owned.hpp"

namespace cudachunk::nvcodec {

/// Opens the device that the stage would run on, or throws.
using OpenDevice = std::function<std::shared_ptr<Device>()>;

/// Answers a context query that came to `pad`, or passes it on.
[[nodiscard]] bool answer_context_query(GstPad* pad, GstQuery* query, const OpenDevice& open);

/// The context that the element, its neighbours or the application have, if any.
[[nodiscard]] ObjectPtr<GstObject> find_context(GstElement* element);

/// The GPU of that context. It does not open the library.
[[nodiscard]] std::optional<int> find_gpu(GstElement* element);

/// Leaves a context with the pipeline, for the decoders that a decodebin starts before it links
/// them. Does nothing without nvcodec.
void offer_context_in_advance(GstElement* element, const OpenDevice& open);

}  // namespace cudachunk::nvcodec

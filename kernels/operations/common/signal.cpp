#include "kernels/operations/common/signal.hpp"

#include "kernels/sample_type.hpp"

namespace cudachunk::kernels {

Signal::Signal(const Window& window) : window_{window} {
  // A side without items has no address. It gets the other's, to which a channel can be added.
  if (window.held == nullptr) window_.held = window.data;
  if (window.data == nullptr) window_.data = window.held;
  if (window.count != 0 && !window.is_dense(window.encoding.sample_bytes())) return;
  for (const auto& [type, storage] : {std::pair{SampleType::kFloat32, Storage::kFloat32},
                                      {SampleType::kInt16, Storage::kInt16},
                                      {SampleType::kComplex64, Storage::kComplex64},
                                      {SampleType::kCint16, Storage::kCint16},
                                      {SampleType::kCint8, Storage::kCint8},
                                      {SampleType::kCuint8, Storage::kCuint8}}) {
    if (window.encoding == encoding_of(type)) storage_ = storage;
  }
}

}  // namespace cudachunk::kernels

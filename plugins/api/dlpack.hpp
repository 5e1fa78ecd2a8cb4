// Buffers as DLPack tensors, and the other way round.
#pragma once

#include <functional>
#include <memory>

#include "plugins/api/dlpack_abi.hpp"
#include "plugins/api/loan.hpp"

namespace cudachunk::dlpack {

/// A Managed or a ManagedVersioned whose deleter ends the loan, on any thread.
/// Integer I/Q gains a last axis of 2. A `copied` buffer belongs to the consumer alone.
template <class Kind>
[[nodiscard]] Kind* lend(std::unique_ptr<Loan> loan, bool copied);

/// The stream to name to a producer on this GPU. It lasts as long as the process.
[[nodiscard]] CUstream_st* consumer_stream(int gpu);

/// @throws FormatError if caps cannot describe it.
[[nodiscard]] TensorFormat format_of(const Tensor& tensor);
[[nodiscard]] bool is_on_host(const Tensor& tensor);
[[nodiscard]] bool is_dense(const Tensor& tensor);

struct Adopted {
  MemoryPtr memory;  ///< Read-only.
  CapsPtr caps;
};

/// A dense tensor that was exported to consumer_stream(). `release` runs when nothing uses it any
/// more; never if this throws.
[[nodiscard]] Adopted adopt(const Tensor& tensor, std::function<void()> release);

}  // namespace cudachunk::dlpack

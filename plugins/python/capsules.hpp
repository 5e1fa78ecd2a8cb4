// DLPack's capsules. All of this needs the GIL.
//
// Deleters and capsule destructors must be native. They run without the GIL, with an exception
// pending, or while the interpreter ends, and a callback into Python survives none of that.
#pragma once

#include <functional>

#include "plugins/api/dlpack.hpp"

namespace cudachunk::python {

[[nodiscard]] void* capsule_of(std::unique_ptr<Loan> loan, bool versioned, bool copied);

/// Gets a tensor, and what lets go of it from any thread. It must not call that if it throws.
using Consumer = std::function<void(const dlpack::Tensor&, std::function<void()> release)>;

/// Hands a capsule's tensor over. False, with the capsule unused, if the tensor is not dense.
[[nodiscard]] bool consume(void* capsule, const Consumer& consumer);

/// Without the GIL. Tensors that have not been let go by then are left to the operating system.
void note_interpreter_ending();

}  // namespace cudachunk::python

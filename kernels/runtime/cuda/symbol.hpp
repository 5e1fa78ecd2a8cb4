#pragma once

namespace cudachunk {

/// An address from dlsym. It converts to the type of the function pointer that it initialises.
struct Symbol {
  template <class Function>
  operator Function*() const {  // NOLINT(google-explicit-constructor)
    return reinterpret_cast<Function*>(address);
  }

  void* address;
};

}  // namespace cudachunk

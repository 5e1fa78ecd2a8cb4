#pragma once

#include <map>
#include <memory>
#include <string>

#include "kernels/runtime/device.hpp"

namespace cudachunk::test {

/// Counts every call into the CUDA driver, ours and nvcodec's, through CUPTI. One at a time.
class DriverCalls : Immovable {
 public:
  DriverCalls();
  ~DriverCalls();

  /// False without CUPTI, or while a profiler has it.
  [[nodiscard]] bool counting() const noexcept;

  /// The calls so far, by function.
  [[nodiscard]] std::map<std::string, std::size_t> counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudachunk::test

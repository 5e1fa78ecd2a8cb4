#include "kernels/operations/reduce/results.hpp"

#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels {

SampleType float_type_for(const Layout& input, bool complex) {
  const bool wide = input.encoding.kind == Encoding::Kind::kFloat && input.encoding.bytes == 8;
  if (complex) return wide ? SampleType::kComplex128 : SampleType::kComplex64;
  return wide ? SampleType::kFloat64 : SampleType::kFloat32;
}

SampleType ResultType::plan(const Layout& input, SampleType usual, bool exact) {
  const bool complex = encoding_of(usual).parts == 2;
  if (asked_ && complex != (encoding_of(*asked_).parts == 2)) {
    throw UserError{std::string{"The result is "} + (complex ? "complex" : "real") +
                    ", but type=" + info(*asked_).name + " is not. Use " +
                    (complex ? "complex64 or complex128." : "float32, float64 or int64.")};
  }
  exact_type_ = complex ? SampleType::kComplex128 : SampleType::kInt64;
  if (input.encoding == encoding_of(SampleType::kUint64)) exact_type_ = SampleType::kUint64;
  is_watched_ = exact || asked_;
  return type_ = asked_.value_or(usual);
}

void ResultType::prepare(const std::shared_ptr<Device>& device) {
  review();
  losses_.reset();
  if (!is_watched_) return;
  losses_ = std::make_unique<Block>(Placement{device}, Space::kPinned, sizeof(Losses));
  *losses() = {};
}

Results ResultType::at(std::uint8_t* data) const { return {data, encoding_of(type_), losses()}; }

Losses* ResultType::losses() const {
  return losses_ ? reinterpret_cast<Losses*>(losses_->data()) : nullptr;
}

// Whoever asks for a float type expects it to round.
void ResultType::review() {
  if (warned_ || !losses_) return;
  const char* name = info(type_).name;
  if (std::atomic_ref{losses()->out_of_range} != 0) {
    warned_ = true;
    warn_user(std::string{"A result did not fit type="} + name +
              ". Choose a wider type, such as float64.");
  } else if (!asked_ && std::atomic_ref{losses()->rounded} != 0) {
    warned_ = true;
    warn_user(std::string{"A result was a whole number with more digits than "} + name +
              " holds, and was rounded. Set type=" + info(exact_type_).name + " to keep them.");
  }
}

}  // namespace cudachunk::kernels

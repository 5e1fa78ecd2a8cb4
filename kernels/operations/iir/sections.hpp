#pragma once

#include <optional>

#include "kernels/formats/npy/array.hpp"
#include "kernels/operations/iir/cascade.hpp"

namespace cudachunk::kernels {

/// A square matrix, by columns.
struct StateMatrix {
  [[nodiscard]] StateMatrix squared() const;
  /// The largest magnitude of a term; NaN if there is one.
  [[nodiscard]] double largest() const;

  std::size_t size;
  std::vector<DoubleDouble> terms;
};

/// A recursive filter's coefficients, and what follows from them. The factories throw UserError for
/// a wrong shape, beyond kMostStates, and for a filter that is not stable.
class Sections {
 public:
  /// As scipy.signal.lfilter takes them.
  [[nodiscard]] static Sections of_polynomials(const npy::Array& b, const npy::Array& a);
  /// As scipy.signal.sosfilt does.
  [[nodiscard]] static Sections of_biquads(const npy::Array& sos);

  /// With `coefficients` wherever these have been copied to.
  [[nodiscard]] Cascade cascade(const double* coefficients) const {
    return {coefficients, count_, order_};
  }
  [[nodiscard]] const std::vector<double>& coefficients() const noexcept { return coefficients_; }
  [[nodiscard]] int parts() const noexcept { return parts_; }
  [[nodiscard]] int states() const noexcept { return count_ * order_ * parts_; }

  /// What 1, 2, 4 and so on samples of silence do to the state.
  [[nodiscard]] std::vector<StateMatrix> transitions(int count) const;
  /// The samples after which the state has decayed below its rounding; empty if it never does.
  [[nodiscard]] std::optional<std::uint64_t> settling() const noexcept { return settling_; }

 private:
  using Polynomial = std::vector<std::complex<double>>;

  Sections(std::size_t count, std::size_t order, bool complex);
  /// `name` is that of the denominator, for messages.
  void append(Polynomial b, Polynomial a, const std::string& name);
  void follow_decay(Cascade section, const std::string& name);

  int count_;
  int order_;
  int parts_;
  std::vector<double> coefficients_;
  std::optional<std::uint64_t> settling_ = 0;
};

}  // namespace cudachunk::kernels

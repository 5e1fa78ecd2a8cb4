#pragma once

#include <string>

#include "kernels/operations/fir/taps.hpp"
#include "plugins/settings/number_table.hpp"

namespace cudachunk {

struct Coefficients {
  npy::Array array;  ///< Its numbers are finite. A huge one is checked when read.
  double rate = 0;   ///< Of a WAV file, whose channels are the rows.
};

/// The numbers that a property has, or those of the .npy, WAV or text file that it names. `source`
/// says how to read its own text.
/// @throws UserError, which names the property.
[[nodiscard]] Coefficients read_coefficients(const std::string& property, const std::string& value,
                                             TextOf source);

/// The same, with one or two axes, none of them empty.
[[nodiscard]] Coefficients read_table(const std::string& property, const std::string& value,
                                      TextOf source);

/// Those of a property `taps`.
[[nodiscard]] kernels::Taps read_taps(const std::string& value);

}  // namespace cudachunk

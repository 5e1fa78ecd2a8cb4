// cudachunk-doctor: what this machine has, and how to get what it lacks.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

namespace cudachunk::doctor {

/// Prints the report, after gst_init(), and returns the program's status. `unused` is the file of
/// an installed plugin that the process has passed over.
[[nodiscard]] int print_report(const std::string& unused) noexcept;

void print_row(std::ostream& out, std::string_view label, std::string_view text);

/// The driver and each GPU. False if one that is there cannot be used.
[[nodiscard]] bool print_gpus(std::ostream& out);

}  // namespace cudachunk::doctor

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cudachunk {

/// What a file is and how to get at its samples, as the rest of a sentence that starts with "The
/// input is". Empty if it may be raw. `head` is its start, and `size` its length or any larger one.
[[nodiscard]] std::string recognise_file(std::string_view head, std::uint64_t size);

}  // namespace cudachunk

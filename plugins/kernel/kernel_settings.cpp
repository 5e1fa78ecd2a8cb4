#include "plugins/kernel/kernel_settings.hpp"

#include <algorithm>

#include "kernels/expression/tokens.hpp"
#include "plugins/core/error.hpp"
#include "plugins/core/files.hpp"
#include "plugins/core/tensor_format.hpp"

namespace cudachunk {
namespace {

constexpr int kMostThreads = 1024;
constexpr int kMostOuterBlocks = 65535;

bool is_qualified_name(std::string_view text) {
  for (std::size_t end = 0; (end = text.find("::")) != std::string_view::npos;
       text.remove_prefix(end + 2)) {
    if (!expression::is_name(text.substr(0, end))) return false;
  }
  return expression::is_name(text);
}

// As editors on Windows save it.
std::string as_utf8(std::string text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    const StringPtr converted{
        g_convert(text.data(), std::ssize(text), "UTF-8", "UTF-16", nullptr, nullptr, nullptr)};
    if (converted) text = converted.get();
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

}  // namespace

std::vector<Property<KernelSettings>> KernelSettings::properties() {
  using Self = KernelSettings;
  constexpr auto kAtStart = Mutability::kAtStart;
  return {
      {"location", &Self::location, kAtStart, "The CUDA source file, which is trusted code"},
      {"entry", &Self::entry, kAtStart, "The kernel's name in it"},
      {"params", &Self::params, Mutability::kPlaying, "Named numbers, as \"radius=2\""},
      {"type", &Self::type, kAtStart, "The output's sample type (unset = the input's)"},
      {"grid", &Self::grid, kAtStart,
       "Blocks, as 128 or 60,34 or 8,8,8 (unset = a thread for each sample)"},
      {"threads-per-block", &Self::threads_per_block, kAtStart, "From 1 to 1024, along x"},
      {"shared-memory", &Self::shared_memory, kAtStart,
       "Bytes of dynamic shared memory for each block"},
  };
}

void KernelSettings::check() const {
  if (location.empty()) throw SettingsError{"location is not set. Give it a CUDA source file."};
  if (!is_qualified_name(entry)) {
    throw SettingsError{"entry=\"" + entry +
                        "\" is not a name. Give it that of the __global__ function."};
  }
  if (threads_per_block < 1 || threads_per_block > kMostThreads) {
    throw SettingsError{"threads-per-block=" + std::to_string(threads_per_block) +
                        " is out of range. Use 1 to 1024."};
  }
  if (shared_memory < 0)
    throw SettingsError{"shared-memory=" + std::to_string(shared_memory) + " is negative."};
}

jit::File KernelSettings::read() const {
  std::string text = as_utf8(read_file(location, "The kernel"));
  if (text.find('\0') != std::string::npos) {
    throw SettingsError{"\"" + location +
                        "\" is not text. location takes CUDA source, not a compiled file."};
  }
  return {location, std::move(text)};
}

std::optional<std::array<unsigned, 3>> KernelSettings::blocks() const {
  if (grid.empty()) return std::nullopt;
  std::vector<int> counts;
  try {
    counts = parse_dims(grid);
  } catch (const SettingsError&) {  // NOLINT(bugprone-empty-catch): the error below says more.
  }
  if (counts.empty() || counts.size() > 3 ||
      std::any_of(counts.begin() + 1, counts.end(),
                  [](int count) { return count > kMostOuterBlocks; })) {
    throw SettingsError{"grid=\"" + grid +
                        "\" is not one to three counts of blocks, as 60,34. The first "
                        "may be from 1 to 2147483647, and the others to 65535."};
  }
  std::array<unsigned, 3> all{1, 1, 1};
  std::ranges::copy(counts, all.begin());
  return all;
}

}  // namespace cudachunk

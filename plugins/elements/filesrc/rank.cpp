#include "plugins/elements/filesrc/rank.hpp"

#include <array>
#include <charconv>
#include <optional>

#include "plugins/gobject/error.hpp"
#include "plugins/settings/trim.hpp"

namespace cudachunk {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

struct Launcher {
  const char* index;
  const char* count;
  const char* local;
};

// Slurm comes last, because mpirun inside an allocation inherits its variables.
constexpr auto kLaunchers = std::to_array<Launcher>({
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
});

std::optional<unsigned> number_in(std::string_view text) {
  text = trim(text, kBlanks);
  unsigned number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && stop == text.end() ? std::optional{number} : std::nullopt;
}

std::optional<Rank> rank_of(std::string_view index_text, std::string_view count_text) {
  const auto index = number_in(index_text);
  const auto count = number_in(count_text);
  if (!index || !count || *index >= *count) return std::nullopt;
  return Rank{*index, *count, *index};
}

Rank from_environment() {
  for (const Launcher& launcher : kLaunchers) {
    const char* index = g_getenv(launcher.index);
    const char* count = g_getenv(launcher.count);
    if (index == nullptr || count == nullptr) continue;
    auto rank = rank_of(index, count);
    if (!rank) {
      throw SettingsError{std::string{"shard=auto found "} + launcher.index + '=' + index +
                          " and " + launcher.count + '=' + count +
                          ", which is no rank. Set shard=K/N."};
    }
    const char* local =
        g_getenv(g_getenv(launcher.local) != nullptr ? launcher.local : "SLURM_LOCALID");
    if (local != nullptr) rank->local = number_in(local).value_or(rank->index);
    rank->may_be_alone = &launcher == &kLaunchers.back() && rank->index == 0 && rank->count > 1;
    return *rank;
  }
  return {};
}

}  // namespace

Rank Rank::parse(const std::string& shard) {
  const std::string text{trim(shard, kBlanks)};
  if (text.empty()) return {};
  if (g_ascii_strcasecmp(text.c_str(), "auto") == 0) return from_environment();
  const std::size_t slash = text.find('/');
  const auto rank = slash != std::string::npos
                        ? rank_of(text.substr(0, slash), text.substr(slash + 1))
                        : std::nullopt;
  if (!rank)
    throw SettingsError{"shard=\"" + shard +
                        "\" is neither auto nor K/N with K from 0 to N-1, as 0/4."};
  return *rank;
}

}  // namespace cudachunk

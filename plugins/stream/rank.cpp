#include "plugins/stream/rank.hpp"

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
  std::array<const char*, 3> job{};  // Any that together differ from launch to launch.
};

constexpr Launcher kTorchrun{"RANK", "WORLD_SIZE", "LOCAL_RANK"};
constexpr std::array kSlurmJob{"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"};

// The innermost launcher comes first: mpirun and torchrun inherit the variables of an allocation.
constexpr auto kLaunchers = std::to_array<Launcher>({
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    kTorchrun,
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", kSlurmJob},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", kSlurmJob},
});

bool is_set(const char* variable) { return g_getenv(variable) != nullptr; }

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

// A batch script, and the shell of srun --pty, are rank 0 of tasks that do not run the line.
bool may_be_alone(const Launcher& launcher) {
  const std::string_view count = launcher.count;
  const bool by_slurm =
      count.starts_with("SLURM") || (count == "PMI_SIZE" && !is_set(launcher.local));
  return count == "SLURM_NTASKS" || (by_slurm && is_set("SLURM_PTY_PORT"));
}

std::optional<Rank> rank_from(const Launcher& launcher) {
  const char* index = g_getenv(launcher.index);
  const char* count = g_getenv(launcher.count);
  if (index == nullptr || count == nullptr) return std::nullopt;
  const std::string found =
      std::string{launcher.index} + '=' + index + " and " + launcher.count + '=' + count;
  auto rank = rank_of(index, count);
  // Training scripts set RANK=-1 to say that there is none.
  if (!rank && launcher.index == std::string_view{kTorchrun.index} && !number_in(index))
    return std::nullopt;
  if (!rank)
    throw SettingsError{"shard=auto found " + found + ", which is no rank. Set shard=K/N."};
  const char* local = g_getenv(is_set(launcher.local) ? launcher.local : "SLURM_LOCALID");
  if (local != nullptr) rank->local = number_in(local).value_or(rank->index);
  for (const char* name : launcher.job) {
    if (name != nullptr && is_set(name)) rank->job += std::string{g_getenv(name)} + ' ';
  }
  const std::string shard =
      "shard " + std::to_string(rank->index) + " of " + std::to_string(rank->count);
  rank->origin = "shard=auto reads " + shard + ", from " + found + ".";
  if (rank->index == 0 && rank->count > 1 && may_be_alone(launcher)) {
    rank->doubt =
        "This reads only " + shard + ", from " + found +
        ", but srun does not seem to have started the others. Start the line with srun, or "
        "leave shard unset to read it all.";
  }
  return rank;
}

Rank from_environment() {
  // Others set such plain names too, so only torchrun's own mark puts them ahead of MPI's.
  if (auto rank = is_set("TORCHELASTIC_RUN_ID") ? rank_from(kTorchrun) : std::nullopt) return *rank;
  for (const Launcher& launcher : kLaunchers) {
    if (auto rank = rank_from(launcher)) return *rank;
  }
  return {.origin = "shard=auto reads the whole file, because no launcher has set a rank."};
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

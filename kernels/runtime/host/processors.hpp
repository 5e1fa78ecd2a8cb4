#pragma once

#include <filesystem>
#include <optional>

namespace cudachunk {

/// The tightest CPU quota of this process's cgroup and its ancestors (v1 or v2), in processors.
/// `root` stands for "/".
[[nodiscard]] std::optional<double> cgroup_quota(const std::filesystem::path& root = "/");

/// How many processors this process can keep busy, given its affinity and its quota. At least 1.
[[nodiscard]] int usable_processors();

/// Gives this thread the process's affinity and ordinary priority, instead of those it inherited
/// from a streaming thread.
void use_process_scheduling() noexcept;

}  // namespace cudachunk

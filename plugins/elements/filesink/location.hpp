// What cudachunkfilesink's location names.
#pragma once

#include <filesystem>
#include <string>

namespace cudachunk {

enum class FileKind : std::uint8_t { kRaw, kNpy, kHdf5, kZarr };

/// By its suffix, in any case.
[[nodiscard]] FileKind kind_of(const std::string& location);

/// Whether it looks like the name of a kind of file that we read, but do not write.
[[nodiscard]] bool suggests_format(const std::string& name);

/// With the shard's number for each %d.
[[nodiscard]] std::string name_for(const std::string& location, unsigned shard);
[[nodiscard]] bool is_numbered(const std::string& location);

/// The absolute path to replace. A link stays, and what it names is replaced, whether that exists
/// or not.
[[nodiscard]] std::filesystem::path target_of(const std::string& name);

/// A new name beside it, for a result that is not yet whole.
[[nodiscard]] std::filesystem::path hidden_beside(const std::filesystem::path& target);

}  // namespace cudachunk

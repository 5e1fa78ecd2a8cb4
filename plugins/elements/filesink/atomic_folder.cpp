#include "plugins/elements/filesink/atomic_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "kernels/formats/zarr/zarr.hpp"
#include "plugins/elements/filesink/location.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {

AtomicFolder::AtomicFolder(std::string location)
    : location_{std::move(location)}, target_{target_of(location_)}, path_{hidden_beside(target_)} {
  check_replaceable();
  if (mkdir(path_.c_str(), ACCESSPERMS) != 0) throw WriteError{location_, errno};
}

AtomicFolder::~AtomicFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

// Another shard may replace the array between two looks.
void AtomicFolder::check_replaceable() const {
  const auto is_other = [&] {
    std::error_code ignored;
    return exists(target_, ignored) && !store::is_zarr_array(target_);
  };
  if (is_other() && is_other()) {  // NOLINT(misc-redundant-expression)
    throw FileError{GST_RESOURCE_ERROR_OPEN_WRITE,
                    '"' + location_ +
                        "\" exists and is no Zarr array, so it is not replaced. Remove it, or "
                        "choose another location."};
  }
  if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) throw WriteError{location_, errno};
}

// One call for the file system takes far less time than one for each chunk.
void AtomicFolder::sync() const {
  const Descriptor folder{open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder || (syncfs(folder.get()) != 0 && errno != ENOSYS)) throw WriteError{location_, errno};
}

void AtomicFolder::publish() {
  sync();
  const std::filesystem::path whole = std::exchange(path_, {});
  try {
    check_replaceable();
    replace(whole);
  } catch (const UserError& error) {
    throw FileError{
        GST_RESOURCE_ERROR_WRITE,
        std::string{error.what()} + " The whole result is kept as \"" + whole.string() + "\"."};
  }
}

// The earlier array ends up at `path_`, where the destructor removes it.
void AtomicFolder::replace(const std::filesystem::path& whole) {
  struct stat earlier{};
  if (stat(target_.c_str(), &earlier) != 0) {
    if (std::rename(whole.c_str(), target_.c_str()) != 0) throw WriteError{location_, errno};
    return;
  }
  chmod(whole.c_str(), earlier.st_mode & ALLPERMS);  // Not every file system has modes.
  if (renameat2(AT_FDCWD, whole.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) {
    path_ = whole;
    return;
  }
  // Network file systems cannot exchange two names.
  const std::filesystem::path aside = hidden_beside(target_);
  if (std::rename(target_.c_str(), aside.c_str()) != 0) throw WriteError{location_, errno};
  if (std::rename(whole.c_str(), target_.c_str()) != 0) {
    const int cause = errno;
    static_cast<void>(std::rename(aside.c_str(), target_.c_str()));
    throw WriteError{location_, cause};
  }
  path_ = aside;
}

}  // namespace cudachunk

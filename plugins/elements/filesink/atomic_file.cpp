#include "plugins/elements/filesink/atomic_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <cerrno>
#include <cstdio>

#include "kernels/runtime/host/processors.hpp"
#include "plugins/elements/filesink/location.hpp"
#include "plugins/gobject/error.hpp"

namespace cudachunk {
namespace {

constexpr mode_t kUsualMode = 0666;

// One thread fills a mapping at half the speed of write().
constexpr int kProcessorsToMap = 8;
constexpr std::size_t kWorthMapping = std::size_t{1} << 20;

// As a single file that a container is given. Before Linux 5.8, only the rename tells.
bool is_mount_point(const std::filesystem::path& path) {
  struct statx status{};
  return statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

}  // namespace

AtomicFile::AtomicFile(const std::string& location)
    : location_{location}, target_{target_of(location)} {
  struct stat earlier{};
  const bool replaces = stat(location.c_str(), &earlier) == 0;
  if (!replaces && errno != ENOENT) refuse(errno);
  if (location.ends_with('/') || (replaces && S_ISDIR(earlier.st_mode))) refuse(EISDIR);
  if (replaces && !S_ISREG(earlier.st_mode)) {
    throw FileError{GST_RESOURCE_ERROR_OPEN_WRITE,
                    '"' + location +
                        "\" is no regular file, so it cannot be replaced as a whole. Write to "
                        "pipes and devices with filesink or fdsink."};
  }
  if (replaces && is_mount_point(target_)) {
    throw FileError{
        GST_RESOURCE_ERROR_OPEN_WRITE,
        '"' + location +
            "\" is a mount point, so it cannot be replaced as a whole. Mount its folder "
            "instead, or write to it with filesink."};
  }
  if (replaces && access(location.c_str(), W_OK) != 0) refuse(errno);

  // A file without a name leaves nothing behind even after a kill, but not every file system has
  // them.
  file_ =
      Descriptor{open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kUsualMode)};
  if (!file_ || access(own_link().c_str(), F_OK) != 0) {
    const auto name = hidden_beside(target_);
    const int named = open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kUsualMode);
    if (named < 0) refuse(errno);
    file_ = Descriptor{named};
    temporary_ = name;
  }
  if (replaces)
    fchmod(file_.get(), earlier.st_mode & ACCESSPERMS);  // Not every file system has modes.
  struct statfs system{};
  if (fstatfs(file_.get(), &system) == 0 && system.f_type == TMPFS_MAGIC &&
      usable_processors() >= kProcessorsToMap)
    copy_threads_ = CopyThreads::shared();
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

std::string AtomicFile::own_link() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

// The kernel lets one thread at a time write to a file, but any number fill a mapping of it. That
// is for files in memory alone: elsewhere a mapping meets a failure as SIGBUS, and the disk is the
// limit.
bool AtomicFile::write_mapped(std::span<const std::byte> bytes, std::uint64_t offset) {
  if (fallocate(file_.get(), 0, static_cast<off_t>(offset), std::ssize(bytes)) != 0) return false;
  const std::size_t lead = offset % getpagesize();
  const std::size_t length = lead + bytes.size();
  void* pages =
      mmap(nullptr, length, PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(offset - lead));
  if (pages == MAP_FAILED) return false;
  const auto unmap = [length](void* start) { munmap(start, length); };
  const std::unique_ptr<void, decltype(unmap)> mapping{pages, unmap};
  CopyThreads::Batch{*copy_threads_,
                     {{static_cast<std::byte*>(pages) + lead, bytes.data(), bytes.size()}}}
      .finish();
  return true;
}

void AtomicFile::write(std::span<const std::byte> bytes, std::uint64_t offset) {
  if (copy_threads_ && bytes.size() >= kWorthMapping && write_mapped(bytes, offset)) return;
  if (const int cause = write_at(file_.get(), bytes, offset); cause != 0) refuse(cause);
}

void AtomicFile::truncate(std::uint64_t size) {
  if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0) refuse(errno);
}

// The sync is where a network file system reports a full disk, and keeps a crash from leaving
// the new name on an empty file.
void AtomicFile::publish() {
  if (fdatasync(file_.get()) != 0 && errno != EINVAL) refuse(errno);
  if (temporary_.empty()) {
    const auto name = hidden_beside(target_);  // A link cannot replace a file.
    if (linkat(AT_FDCWD, own_link().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      refuse(errno);
    temporary_ = name;
  }
  const std::filesystem::path whole = std::exchange(temporary_, {});
  if (std::rename(whole.c_str(), target_.c_str()) == 0) return;
  const std::string cause = g_strerror(errno);
  throw FileError{GST_RESOURCE_ERROR_WRITE,
                  "The file \"" + location_ + "\" cannot be replaced: " + cause +
                      ". The whole result is kept as \"" + whole.string() + "\"."};
}

void AtomicFile::refuse(int cause) const {
  const GstResourceError code = file_ ? GST_RESOURCE_ERROR_WRITE : GST_RESOURCE_ERROR_OPEN_WRITE;
  throw FileError{cause == ENOSPC || cause == EDQUOT ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : code,
                  "The file \"" + location_ + "\" cannot be written: " + g_strerror(cause) + "."};
}

}  // namespace cudachunk

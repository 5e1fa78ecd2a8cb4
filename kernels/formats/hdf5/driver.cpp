#include "kernels/formats/hdf5/driver.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

namespace cudachunk::store::hdf5 {
namespace {

constexpr haddr_t kMostAddress = haddr_t{1} << 62;

struct File;

// The library takes a handle for a pointer to a descriptor. With that it follows a symbolic link,
// and then also looks for linked files beside the link's target.
struct Handle {
  int descriptor;
  const File* file;
};

struct File : H5FD_t {
  [[nodiscard]] int descriptor() const { return handle.descriptor; }

  std::shared_ptr<const SeekableFile> source;
  Destination* destination = nullptr;  // Instead, for a file that is written.
  Handle handle{-1, this};
  std::pair<dev_t, ino_t> identity;
  haddr_t end = 0;  // Of the addresses in use.
};

File& unwrap(const H5FD_t* file) { return *static_cast<File*>(const_cast<H5FD_t*>(file)); }

// The library calls back on the caller's thread, so the Lock guards these.
Destination* next_destination = nullptr;
Openings* watched = nullptr;
const void* unread_buffer = nullptr;
std::optional<haddr_t> unread_address;

// Exceptions must not unwind the library's frames.
template <std::invocable Body>
auto guarded(std::invoke_result_t<Body> on_failure, Body body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    push_error(error.what());
    return on_failure;
  }
}

std::shared_ptr<const SeekableFile> open_source(const char* path) {
  const std::string name = std::filesystem::path{path}.filename();
  try {
    auto source = std::make_shared<const SeekableFile>(path);
    if (watched != nullptr) (*watched)[name].clear();
    return source;
  } catch (const ReadError& error) {
    if (watched != nullptr) watched->try_emplace(name, error.what());
    throw;
  }
}

H5FD_t* open(const char* path, unsigned flags, hid_t /*access*/, haddr_t /*most*/) {
  return guarded(nullptr, [&]() -> H5FD_t* {
    auto file = std::make_unique<File>();
    if ((flags & H5F_ACC_RDWR) != 0) {
      file->destination = next_destination;
      file->handle.descriptor = next_destination->descriptor;
    } else {
      file->source = open_source(path);
      file->handle.descriptor = file->source->descriptor();
    }
    struct stat status{};
    if (fstat(file->descriptor(), &status) != 0) return nullptr;
    file->identity = {status.st_dev, status.st_ino};
    return file.release();
  });
}

// Unlike a file that is being written, one that is read has no zeros past its end: they would
// look like a part of an index, and its chunks as if they were missing.
herr_t read(H5FD_t* handle, H5FD_mem_t, hid_t, haddr_t address, std::size_t size, void* buffer) {
  if (buffer == unread_buffer) {
    unread_address = address;
    return 0;
  }
  return guarded(-1, [&] {
    const File& file = unwrap(handle);
    const Bytes to{static_cast<std::byte*>(buffer), size};
    if (file.source) {
      about("the file", [&] { StoredChunk{file.source, address}.read(to); });
      return 0;
    }
    std::ranges::fill(to, std::byte{});
    return pread(file.descriptor(), buffer, size, static_cast<off_t>(address)) < 0 ? -1 : 0;
  });
}

herr_t write(H5FD_t* handle, H5FD_mem_t, hid_t, haddr_t address, std::size_t size,
             const void* buffer) {
  Destination& to = *unwrap(handle).destination;
  if (to.failure == 0)
    to.failure = write_at(to.descriptor, {static_cast<const std::byte*>(buffer), size}, address);
  return 0;
}

herr_t truncate(H5FD_t* handle, hid_t, hbool_t /*closing*/) {
  const File& file = unwrap(handle);
  Destination* to = file.destination;
  if (to != nullptr && to->failure == 0 &&
      ftruncate(to->descriptor, static_cast<off_t>(file.end)) != 0)
    to->failure = errno;
  return 0;
}

// It ends when the descriptor is closed. Not every file system has locks.
herr_t lock(H5FD_t* handle, hbool_t writes) {
  if (writes || flock(unwrap(handle).descriptor(), LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
    return 0;
  push_error("a program has it open for writing");
  return -1;
}

Id access_properties() {
  static hid_t driver = -1;
  if (H5Iis_valid(driver) <= 0) {
    H5FD_class_t own{};
#ifdef H5FD_CLASS_VERSION
    own.version = H5FD_CLASS_VERSION;
    own.value = H5_VFD_RESERVED + 99;  // Such numbers are free for drivers that no file names.
#endif
    own.name = "cudachunk";
    own.maxaddr = kMostAddress;
    own.fc_degree = H5F_CLOSE_WEAK;
    own.open = open;
    own.close = [](H5FD_t* file) {
      delete &unwrap(file);
      return 0;
    };
    own.cmp = [](const H5FD_t* one, const H5FD_t* other) {
      if (unwrap(one).identity == unwrap(other).identity) return 0;
      return unwrap(one).identity < unwrap(other).identity ? -1 : 1;
    };
    own.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return unwrap(file).end; };
    own.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
      unwrap(file).end = end;
      return 0;
    };
    own.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
      return unwrap(file).source ? kMostAddress : unwrap(file).end;
    };
    own.get_handle = [](H5FD_t* file, hid_t, void** handle) {
      *handle = &unwrap(file).handle;
      return 0;
    };
    own.query = [](const H5FD_t*, unsigned long* features) {
      *features = H5FD_FEAT_POSIX_COMPAT_HANDLE;
      return 0;
    };
    own.read = read;
    own.write = write;
    own.truncate = truncate;
    own.lock = lock;
    driver = checked(H5FDregister(&own));
  }
  Id access{H5Pcreate(H5P_FILE_ACCESS)};
  checked(H5Pset_driver(access.get(), driver, nullptr));
  checked(H5Pset_page_buffer_size(access.get(), 0, 0, 0));  // Chunks must not be read by way of it.
  return access;
}

// The library fails alike for a chunk that is missing and an index that is damaged. Only in the
// first case can it read a sample.
void check_missing(const Id& dataset, const Dims& origin) {
  const Id type{H5Dget_type(dataset.get())};
  const Id place{H5Dget_space(dataset.get())};
  checked(H5Sselect_hyperslab(place.get(), H5S_SELECT_SET, origin.data(), nullptr,
                              Dims(origin.size(), 1).data(), nullptr));
  std::vector<std::byte> sample(H5Tget_size(type.get()));
  const Id scalar{H5Screate(H5S_SCALAR)};
  checked(
      H5Dread(dataset.get(), type.get(), scalar.get(), place.get(), H5P_DEFAULT, sample.data()));
}

}  // namespace

Id open_file(const std::string& path) {
  const Id access = access_properties();
  return Id{H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.get())};
}

Id create_file(Destination& destination) {
  const Id access = access_properties();
  next_destination = &destination;
  return Id{
      H5Fcreate("/", H5F_ACC_TRUNC, H5P_DEFAULT, access.get())};  // The driver ignores the name.
}

std::shared_ptr<const SeekableFile> file_of(const Id& object) {
  const Id file{H5Iget_file_id(object.get())};
  void* handle = nullptr;
  checked(H5Fget_vfd_handle(file.get(), H5P_DEFAULT, &handle));
  return static_cast<Handle*>(handle)->file->source;
}

Openings openings_during(const std::function<void()>& calls) {
  Openings openings;
  watched = &openings;
  const std::unique_ptr<Openings, void (*)(Openings*)> unwatch{
      watched, [](Openings*) { watched = nullptr; }};
  calls();
  return openings;
}

std::optional<ChunkPlace> find_chunk(const Id& dataset, const Shape& origin,
                                     std::size_t chunk_bytes) {
  const Dims at = dims_of(origin);
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(dataset.get(), at.data(), &size) < 0 || size == 0) {
    check_missing(dataset, at);
    return std::nullopt;
  }
  if (size > most_packed_bytes(chunk_bytes)) check_unpacked(size, chunk_bytes);
  thread_local Scratch scratch;  // It is never written, but the library may count on its size.
  void* buffer = scratch.room(size).data();
  std::uint32_t skipped = 0;
  unread_buffer = buffer;
  unread_address.reset();
#if H5_VERS_MAJOR >= 2
  const herr_t status = H5Dread_chunk1(dataset.get(), H5P_DEFAULT, at.data(), &skipped, buffer);
#else
  const herr_t status = H5Dread_chunk(dataset.get(), H5P_DEFAULT, at.data(), &skipped, buffer);
#endif
  unread_buffer = nullptr;
  checked(status);
  if (!unread_address) throw InputError{"cannot be found with this version of the HDF5 library."};
  return ChunkPlace{*unread_address, size, skipped};
}

}  // namespace cudachunk::store::hdf5

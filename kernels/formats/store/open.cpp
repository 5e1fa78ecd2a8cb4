#include "kernels/formats/store/open.hpp"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "kernels/formats/hdf5/hdf5.hpp"
#include "kernels/formats/npy/header.hpp"
#include "kernels/formats/tiff/tiff.hpp"
#include "kernels/formats/zarr/zarr.hpp"
#include "kernels/owned.hpp"

namespace cudachunk::store {
namespace {

namespace fs = std::filesystem;

bool is_pattern(const std::string& location) {
  std::error_code ignored;
  return location.find('*') != std::string::npos && !fs::exists(location, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// Sorts as the name would if all its numbers had the same length.
std::string natural_key(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kLength = 32;
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
    if (digits != 0) key.append(kernels::excess(kLength, digits), '0');
    key += name.substr(0, digits + 1);
    name.remove_prefix(std::min(digits + 1, name.size()));
  }
  return key;
}

Dataset open_npy(const std::string& title, const std::shared_ptr<const SeekableFile>& file) try {
  const npy::Header header = npy::parse_header(file->head(npy::kMostHeaderBytes));
  const Shape shape = header.shape.empty() ? Shape{1} : header.shape;
  Shape order(header.is_scattered() ? shape.size() : 0);
  std::iota(order.rbegin(), order.rend(), 0);
  Dataset array =
      Dataset::of(make_contiguous(title, header.type, shape, file, header.offset, order));
  if (const std::string surplus = header.surplus(file->size()); !surplus.empty())
    array.warnings = {file->title() + ' ' + surplus};
  return array;
} catch (const UserError& error) {
  throw InputError{error.what()};
}

Dataset open_one(const std::string& path, const std::string& dataset) {
  if (is_folder(path)) return open_zarr(path, dataset);
  const auto file = std::make_shared<const SeekableFile>(path);
  if (is_hdf5(*file)) return open_hdf5(path, dataset);
  const std::string title = "the file \"" + path + '"';
  Dataset result = about(title, [&] {
    if (!dataset.empty()) throw InputError{"is neither HDF5 nor Zarr. Leave dataset unset."};
    if (is_tiff(*file)) return open_tiff(title, file);
    if (npy::has_magic(file->head(16))) return open_npy(title, file);
    throw InputError{"is none of HDF5, TIFF and .npy. Join raw files with splitfilesrc."};
  });
  result.files = {path};
  return result;
}

std::string describe(const Dataset& dataset) {
  return std::string{info(dataset.type).name} + ' ' + to_string(dataset.shape);
}

// The file of a pattern that is being read, which may have many parts.
class Reopened {
 public:
  explicit Reopened(std::string dataset) : name_{std::move(dataset)} {}

  const Dataset& get(const std::string& path) {
    if (path != path_) dataset_ = open_one(path, name_);
    path_ = path;
    return dataset_;
  }

 private:
  std::string name_;
  std::string path_;
  Dataset dataset_{};
};

void append(Dataset& all, const Dataset& one, const std::string& path,
            const std::shared_ptr<Reopened>& reopened) {
  constexpr std::size_t kMostWarnings = 3;
  if (one.type != all.type ||
      !std::equal(one.shape.begin() + 1, one.shape.end(), all.shape.begin() + 1, all.shape.end())) {
    throw InputError{'"' + path + "\" holds " + describe(one) + ", which cannot follow the " +
                     describe(all) + " of the files before it: only the first axis may differ."};
  }
  all.shape.front() += one.shape.front();
  about('"' + path + "\" with the files before it",
        [&] { return checked_bytes(all.shape, info(all.type).bytes); });
  if (all.warnings.size() < kMostWarnings)
    std::ranges::copy(one.warnings, std::back_inserter(all.warnings));
  std::ranges::copy(one.files, std::back_inserter(all.files));
  for (std::size_t n = 0; n < one.parts.size(); ++n) {
    const auto open = [path, reopened, n, count = one.parts.size(), held = describe(one)] {
      const Dataset& again = reopened->get(path);
      if (describe(again) != held || again.parts.size() != count)
        throw InputError{'"' + path + "\" has changed since the start."};
      return again.parts[n].open();
    };
    all.parts.push_back({one.parts[n].size, one.parts[n].first, open});
  }
}

Dataset join(const std::vector<std::string>& paths, const std::string& name) {
  const auto reopened = std::make_shared<Reopened>(name);
  const Dataset& first = reopened->get(paths.front());
  Dataset all{.type = first.type, .shape = first.shape, .scaling = first.scaling};
  all.shape.front() = 0;
  std::string scaled_otherwise;
  for (const std::string& path : paths) {
    const Dataset& one = reopened->get(path);
    append(all, one, path, reopened);
    if (one.scaling != all.scaling) scaled_otherwise = path;
  }
  if (scaled_otherwise.empty()) return all;
  all.scaling.clear();
  all.warnings.push_back(
      '"' + paths.front() + "\" and \"" + scaled_otherwise +
      "\" differ in scale_factor or add_offset, so their values, "
      "which come as they are stored, cannot be compared. Read each file alone.");
  return all;
}

std::vector<std::string> paths_matching(const std::string& location) {
  std::string pattern;
  for (const char c : location) {
    if (c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  glob_t found{};
  const Owned<glob_t, globfree> owner{&found};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only with GLOB_TILDE.
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::pair<std::string, std::string>> keyed;
  for (const char* path : std::span{found.gl_pathv, found.gl_pathc})
    keyed.emplace_back(natural_key(path), path);
  if (keyed.empty())
    throw ReadError{ReadError::Kind::kNotFound, "No file matches \"" + location + "\"."};
  std::ranges::sort(keyed);
  std::vector<std::string> paths;
  paths.reserve(keyed.size());
  for (auto& [key, path] : keyed) paths.push_back(std::move(path));
  return paths;
}

}  // namespace

bool is_store(const std::string& location) {
  if (is_pattern(location) || is_folder(location)) return true;
  const SeekableFile file{location};
  return is_hdf5(file) || is_tiff(file);
}

Dataset open_dataset(const std::string& location, const std::string& dataset) {
  Dataset result =
      is_pattern(location) ? join(paths_matching(location), dataset) : open_one(location, dataset);
  if (!result.scaling.empty()) {
    result.warnings.push_back(
        "The values of \"" + location +
        "\" come as they are stored. To apply its scale_factor and add_offset, use "
        "cudachunkmap expr=\"" +
        result.scaling + "\" type=float32.");
  }
  return result;
}

}  // namespace cudachunk::store

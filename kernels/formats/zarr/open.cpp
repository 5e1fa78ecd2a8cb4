// Finding the array in a folder.

#include "kernels/formats/zarr/array.hpp"
#include "kernels/formats/zarr/zarr.hpp"

namespace cudachunk::store {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostMetadataBytes = std::size_t{64} << 20;

bool has(const fs::path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

std::string text_of(const fs::path& path) {
  const SeekableFile file{path};
  if (file.size() > kMostMetadataBytes)
    throw InputError{"is beyond the limit of 64 MiB for metadata."};
  return file.head(kMostMetadataBytes);
}

// The folder's file of metadata, if it is an array.
std::optional<fs::path> array_file(const fs::path& folder) {
  if (const fs::path path = folder / "zarr.json"; has(path)) {
    const bool is_group =
        about("the file \"" + path.string() + '"', [&] { return zarr::is_group(text_of(path)); });
    return is_group ? std::nullopt : std::optional{path};
  }
  return has(folder / ".zarray") ? std::optional{folder / ".zarray"} : std::nullopt;
}

bool is_node(const fs::path& folder) {
  return has(folder / "zarr.json") || has(folder / ".zgroup") || has(folder / ".zarray");
}

std::vector<Listed> arrays_in(const fs::path& group) {
  std::vector<Listed> arrays;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry{group, ignored}, end; entry != end;
       entry.increment(ignored)) {
    const fs::path& folder = entry->path();
    const auto file = array_file(folder);
    if (file || !is_node(folder)) entry.disable_recursion_pending();
    if (!file || folder.filename().string().starts_with('.')) continue;
    const std::string name = '/' + folder.lexically_relative(group).string();
    try {
      arrays.push_back({name, zarr::parse_metadata(text_of(*file)).shape});
    } catch (const InputError&) {
      arrays.push_back({.name = name, .problem = "is not supported"});
    }
  }
  return arrays;
}

fs::path find_array(const fs::path& folder, const std::string& dataset) {
  if (const auto file = array_file(folder / fs::path{dataset}.relative_path())) return *file;
  return about('"' + folder.string() + '"', [&] {
    if (!is_node(folder))
      throw InputError{
          "is a folder, but no Zarr array or group: it has no zarr.json, .zarray or .zgroup. To "
          "join the files "
          "in it, use a * in location."};
    if (has(folder / ".zarray") ||
        (has(folder / "zarr.json") && !zarr::is_group(text_of(folder / "zarr.json"))))
      throw InputError{"is itself an array. Leave dataset unset."};
    if (!dataset.empty()) refuse_dataset(dataset, "", arrays_in(folder));
    const fs::path only = folder / only_array(arrays_in(folder)).substr(1);
    return only / (has(only / "zarr.json") ? "zarr.json" : ".zarray");
  });
}

}  // namespace

Dataset open_zarr(const std::string& folder, const std::string& dataset) {
  const fs::path file = find_array(folder, dataset);
  const std::string title = "the Zarr array \"" + file.parent_path().string() + '"';
  return about(title, [&] {
    std::string text = text_of(file);
    Dataset result = Dataset::of(zarr::make_array(title, file, zarr::parse_metadata(text)));
    if (const fs::path attributes = file.parent_path() / ".zattrs"; has(attributes))
      text = text_of(attributes);
    result.files = {file};
    result.set_scaling(zarr::number_attribute(text, "scale_factor"),
                       zarr::number_attribute(text, "add_offset"));
    return result;
  });
}

bool is_zarr_array(const fs::path& folder) { return array_file(folder).has_value(); }

}  // namespace cudachunk::store

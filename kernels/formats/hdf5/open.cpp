// Finding the dataset in a file.

#include <set>

#include "kernels/formats/hdf5/driver.hpp"
#include "kernels/formats/hdf5/hdf5.hpp"
#include "kernels/formats/hdf5/virtual.hpp"

namespace cudachunk::store {
namespace hdf5 {
namespace {

// Empty if its numbers are values.
std::string stands_for(const Id& dataset) {
  if (number_attribute(dataset, "MATLAB_empty")) return "it is an empty MATLAB array";
  if (fixed_text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but not"))
    return "it is a netCDF dimension";
  return {};
}

struct Link {
  std::string name;
  bool is_external;
};

// One for each object in or below the group, though NeXus links many under several names.
std::vector<Link> links_in(const Id& group) {
  struct Found {
    std::vector<Link> links;
    std::set<std::string> addresses;
  } found;
  const auto note = [](hid_t, const char* name, const H5L_info_t* link,
                       void* data) noexcept -> herr_t {
    auto& [links, addresses] = *static_cast<Found*>(data);
    if (link->type == H5L_TYPE_EXTERNAL ||
        (link->type == H5L_TYPE_HARD &&
         addresses.emplace(reinterpret_cast<const char*>(&link->u), sizeof(haddr_t)).second))
      links.push_back({name, link->type == H5L_TYPE_EXTERNAL});
    return 0;
  };
  checked(H5Lvisit(group.get(), H5_INDEX_NAME, H5_ITER_INC, note, &found));
  return std::move(found.links);
}

// The library does not say which file it has looked for.
std::string why_not_opened(const Id& group, const std::string& name) {
  std::string cause = last_error();
  H5L_info_t link{};
  if (H5Lget_info(group.get(), name.c_str(), &link, H5P_DEFAULT) < 0 ||
      link.type != H5L_TYPE_EXTERNAL)
    return cause;
  std::vector<char> value(link.u.val_size);
  const char* path = nullptr;
  checked(H5Lget_val(group.get(), name.c_str(), value.data(), value.size(), H5P_DEFAULT));
  checked(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &path, nullptr));
  return std::string{"it is a link into \""} + path + "\": " + cause;
}

// What cannot be opened counts too, since it may be the array that the user means.
// NOLINTNEXTLINE(misc-no-recursion): into the groups of other files, up to a depth.
std::vector<Listed> arrays_in(const Id& group, const std::string& prefix = "/", int depth = 0) {
  constexpr int kMostDepth = 2;
  std::vector<Listed> arrays;
  for (const auto& [name, is_external] : links_in(group)) {
    if (name.starts_with('#')) continue;  // MATLAB's own.
    const hid_t opened = H5Oopen(group.get(), name.c_str(), H5P_DEFAULT);
    if (opened < 0) {
      arrays.push_back(
          {.name = prefix + name, .problem = "cannot be opened: " + why_not_opened(group, name)});
      continue;
    }
    const Id object{opened};
    if (H5Iget_type(opened) == H5I_GROUP && is_external && depth < kMostDepth)
      std::ranges::move(arrays_in(object, prefix + name + '/', depth + 1),
                        std::back_inserter(arrays));
    if (H5Iget_type(opened) == H5I_DATASET && Type::of(object) && stands_for(object).empty() &&
        fixed_text_attribute(object, "MATLAB_class") != "char")
      arrays.push_back({prefix + name, shape_of(object)});
  }
  return arrays;
}

Id open_array(const Id& file, const std::string& name) {
  const hid_t opened = H5Dopen2(file.get(), name.c_str(), H5P_DEFAULT);
  if (opened < 0) {
    const std::string cause = why_not_opened(file, name);
    refuse_dataset(name, cause, arrays_in(file));
  }
  Id dataset{opened};
  if (const std::string other = stands_for(dataset); !other.empty())
    refuse_dataset(name, other, arrays_in(file));
  return dataset;
}

}  // namespace
}  // namespace hdf5

Dataset open_hdf5(const std::string& path, const std::string& dataset) {
  using namespace hdf5;
  const Lock lock;
  std::string name = dataset;
  Id id = about("the file \"" + path + '"', [&] {
    const Id file = open_file(path);
    if (name.empty()) name = only_array(arrays_in(file));
    return open_array(file, name);
  });
  const std::string title = "the dataset " + name + " in \"" + path + '"';
  return about(title, [&] {
    const auto factor = number_attribute(id, "scale_factor");
    const auto offset = number_attribute(id, "add_offset");
    Stored stored{std::move(id), name};
    const std::string holder = stored.file->path();
    Dataset result = stored.is_virtual() ? open_virtual(std::move(stored))
                                         : Dataset::of(make_array(std::move(stored)));
    result.set_scaling(factor, offset);
    result.files.insert(result.files.end(), {path, holder});
    return result;
  });
}

}  // namespace cudachunk::store

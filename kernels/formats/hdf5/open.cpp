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

// Each dataset once, though NeXus links many under several names.
std::vector<std::string> names_in(const Id& file) {
  struct Found {
    std::vector<std::string> names;
    std::set<std::string> addresses;
  } found;
  const auto note = [](hid_t, const char* name, const H5L_info_t* link,
                       void* data) noexcept -> herr_t {
    auto& [names, addresses] = *static_cast<Found*>(data);
    if (link->type == H5L_TYPE_EXTERNAL ||
        (link->type == H5L_TYPE_HARD &&
         addresses.emplace(reinterpret_cast<const char*>(&link->u), sizeof(haddr_t)).second))
      names.push_back(std::string{"/"} + name);
    return 0;
  };
  checked(H5Lvisit(file.get(), H5_INDEX_NAME, H5_ITER_INC, note, &found));
  return std::move(found.names);
}

std::vector<Listed> arrays_in(const Id& file) {
  std::vector<Listed> arrays;
  for (const std::string& name : names_in(file)) {
    const hid_t opened = name.starts_with("/#")
                             ? -1
                             : H5Dopen2(file.get(), name.c_str(), H5P_DEFAULT);  // MATLAB's own.
    if (opened < 0) continue;
    const Id dataset{opened};
    if (Type::of(dataset) && stands_for(dataset).empty() &&
        fixed_text_attribute(dataset, "MATLAB_class") != "char")
      arrays.push_back({name, shape_of(dataset)});
  }
  return arrays;
}

// The library does not say which file it has looked for.
std::string why_not_opened(const Id& file, const std::string& name) {
  std::string cause = last_error();
  H5L_info_t link{};
  if (H5Lget_info(file.get(), name.c_str(), &link, H5P_DEFAULT) < 0 ||
      link.type != H5L_TYPE_EXTERNAL)
    return cause;
  std::vector<char> value(link.u.val_size);
  const char* path = nullptr;
  checked(H5Lget_val(file.get(), name.c_str(), value.data(), value.size(), H5P_DEFAULT));
  checked(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &path, nullptr));
  return std::string{"it is a link into \""} + path + "\": " + cause;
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
    Dataset result = stored.is_virtual() ? open_virtual(std::move(stored))
                                         : Dataset::of(make_array(std::move(stored)));
    result.note_scaling(title, factor, offset);
    return result;
  });
}

}  // namespace cudachunk::store

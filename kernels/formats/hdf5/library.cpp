#include "kernels/formats/hdf5/library.hpp"

#include "kernels/user_error.hpp"

namespace cudachunk::store::hdf5 {
namespace {

// Never destroyed: a streaming thread may outlast the static destructors.
std::recursive_mutex& mutex() {
  static auto& mutex = *new std::recursive_mutex;
  return mutex;
}

std::optional<Id> single_attribute(const Id& object, const char* name) {
  if (H5Aexists(object.get(), name) <= 0) return std::nullopt;
  Id attribute{H5Aopen(object.get(), name, H5P_DEFAULT)};
  if (H5Sget_simple_extent_npoints(Id{H5Aget_space(attribute.get())}.get()) != 1)
    return std::nullopt;
  return attribute;
}

}  // namespace

Lock::Lock() : lock_{mutex()} {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

// The innermost error is the cause, unless it only tells where a filter plugin was looked for.
std::string last_error() {
  std::string cause;
  const auto note = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    auto& found = *static_cast<std::string*>(text);
    if (found.empty() && error->maj_num != H5E_PLUGIN && error->desc != nullptr)
      found = error->desc;
    return 0;
  };
  const hid_t stack = H5Eget_current_stack();
  H5Ewalk2(stack, H5E_WALK_UPWARD, note, &cause);
  H5Eclose_stack(stack);
  if (cause.ends_with('.')) cause.pop_back();
  if (cause.find("version number") != std::string::npos)
    cause += "; the file may need a later library than this build's " +
             std::to_string(H5_VERS_MAJOR) + '.' + std::to_string(H5_VERS_MINOR);
  return cause;
}

void push_error(const char* text) noexcept {
  H5Epush2(H5E_DEFAULT, __FILE__, "", __LINE__, H5E_ERR_CLS, H5E_IO, H5E_READERROR, "%s", text);
}

void refuse() { throw InputError{"makes the HDF5 library fail: " + last_error() + "."}; }

Id::~Id() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

Shape extent_of(const Id& space) {
  Dims dims(checked(H5Sget_simple_extent_ndims(space.get())));
  checked(H5Sget_simple_extent_dims(space.get(), dims.data(), nullptr));
  if (H5Sget_simple_extent_type(space.get()) == H5S_NULL) return {0};
  return {dims.begin(), dims.end()};
}

Shape shape_of(const Id& dataset) { return extent_of(Id{H5Dget_space(dataset.get())}); }

std::optional<double> number_attribute(const Id& object, const char* name) {
  const auto attribute = single_attribute(object, name);
  double number = 0;
  if (!attribute || H5Aread(attribute->get(), H5T_NATIVE_DOUBLE, &number) < 0) return std::nullopt;
  return number;
}

std::string fixed_text_attribute(const Id& object, const char* name) {
  constexpr std::size_t kMostBytes = 256;
  const auto attribute = single_attribute(object, name);
  const Id type{H5Tcopy(H5T_C_S1)};
  std::array<char, kMostBytes> text{};
  checked(H5Tset_size(type.get(), text.size()));
  return attribute && H5Aread(attribute->get(), type.get(), text.data()) >= 0 ? text.data() : "";
}

}  // namespace cudachunk::store::hdf5

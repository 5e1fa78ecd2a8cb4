#include "kernels/formats/hdf5/types.hpp"

#include <algorithm>

#include "kernels/owned.hpp"

namespace cudachunk::store::hdf5 {
namespace {

Id make_real(SampleType type) {
  const Encoding encoding = encoding_of(type);
  if (encoding.is_integer()) {
    Id id{H5Tcopy(encoding.kind == Encoding::Kind::kSigned ? H5T_STD_I8LE : H5T_STD_U8LE)};
    checked(H5Tset_precision(id.get(), 8 * encoding.bytes));
    return id;
  }
  Id id{H5Tcopy(encoding.bytes == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE)};
  if (encoding.bytes == 2) {
    const std::size_t exponent = type == SampleType::kFloat16 ? 5 : 8;
    checked(H5Tset_fields(id.get(), 15, 15 - exponent, exponent, 0, 15 - exponent));
    checked(H5Tset_size(id.get(), 2));
    checked(H5Tset_ebias(id.get(), (1U << (exponent - 1)) - 1));
  }
  return id;
}

Id make_pair(const Id& part, const std::string& real, const std::string& imaginary) {
  const std::size_t size = H5Tget_size(part.get());
  Id pair{H5Tcreate(H5T_COMPOUND, 2 * size)};
  checked(H5Tinsert(pair.get(), real.c_str(), 0, part.get()));
  checked(H5Tinsert(pair.get(), imaginary.c_str(), size, part.get()));
  return pair;
}

std::optional<Type> exactly_real(const Id& id) {
  const bool big_endian = H5Tget_order(id.get()) == H5T_ORDER_BE;
  for (const SampleInfo& sample : kSampleTypes) {
    if (part_of(sample.type) != sample.type || sample.bytes != H5Tget_size(id.get())) continue;
    Id own = make_real(sample.type);
    if (big_endian) checked(H5Tset_order(own.get(), H5T_ORDER_BE));
    if (H5Tequal(own.get(), id.get()) > 0)
      return Type{{sample.type, big_endian && sample.bytes > 1}, std::move(own)};
  }
  return std::nullopt;
}

// As integers of 12 bits, which the library widens.
std::optional<Type> real_type(const Id& id) {
  const H5T_class_t kind = H5Tget_class(id.get());
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return std::nullopt;
  if (auto exact = exactly_real(id)) return exact;
  const hid_t native = H5Tget_native_type(id.get(), H5T_DIR_ASCEND);
  auto type = native < 0 ? std::nullopt : exactly_real(Id{native});
  if (type) type->is_converted = true;
  return type;
}

// Unsigned I/Q is left out, because ours is centred.
std::optional<Type> complex_of(std::optional<Type> type) {
  for (const SampleType both : {SampleType::kComplex64, SampleType::kComplex128, SampleType::kCint8,
                                SampleType::kCint16, SampleType::kCint32}) {
    if (!type || part_of(both) != type->stored.type) continue;
    type->stored.type = both;
    return type;
  }
  return std::nullopt;
}

// h5py calls the parts r and i, and MATLAB real and imag.
std::optional<Type> pair_type(const Id& id) {
  if (H5Tget_nmembers(id.get()) != 2) return std::nullopt;
  const auto name_of = [&](unsigned member) {
    const Owned<char, H5free_memory> name{H5Tget_member_name(id.get(), member)};
    return std::string{name ? name.get() : ""};
  };
  const auto is_among = [](std::string name, std::initializer_list<std::string_view> names) {
    for (char& letter : name)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return std::ranges::count(names, name) != 0;
  };
  if (!is_among(name_of(0), {"r", "re", "real"}) ||
      !is_among(name_of(1), {"i", "im", "imag", "imaginary"}))
    return std::nullopt;
  const Id part{H5Tget_member_type(id.get(), 0)};
  auto type = complex_of(real_type(part));
  if (!type || H5Tequal(part.get(), Id{H5Tget_member_type(id.get(), 1)}.get()) <= 0)
    return std::nullopt;
  type->id = make_pair(type->id, name_of(0), name_of(1));
  type->is_converted = H5Tequal(type->id.get(), id.get()) <= 0;
  return type;
}

}  // namespace

std::optional<Type> Type::of(const Id& dataset) {
  Id id{H5Dget_type(dataset.get())};
  std::optional<Type> type;
  switch (H5Tget_class(id.get())) {
    case H5T_COMPOUND:
      return pair_type(id);
    case H5T_ENUM:  // h5py's booleans are one, with a sign.
      type = exactly_real(Id{H5Tget_super(id.get())});
      if (H5Tget_size(id.get()) == 1 && H5Tget_member_index(id.get(), "TRUE") >= 0)
        type = Type{{SampleType::kUint8}};
      break;
    case H5T_BITFIELD:  // As those of PyTables.
      if (H5Tget_size(id.get()) == 1) type = Type{{SampleType::kUint8}};
      break;
#if H5_VERS_MAJOR >= 2
    case H5T_COMPLEX:
      type = complex_of(exactly_real(Id{H5Tget_super(id.get())}));
      break;
#endif
    default:
      return real_type(id);
  }
  if (type) type->id = std::move(id);
  return type;
}

Id make_type(SampleType type) {
  return part_of(type) == type ? make_real(type) : make_pair(make_real(part_of(type)), "r", "i");
}

}  // namespace cudachunk::store::hdf5

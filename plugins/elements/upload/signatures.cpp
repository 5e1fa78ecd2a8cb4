// Raw samples can begin with any few bytes. So each pattern goes on into the fields behind a short
// signature, and of GStreamer's typefinders only those are believed that never guess.

#include "plugins/elements/upload/signatures.hpp"

#include <gst/base/gsttypefindhelper.h>

#include "kernels/formats/tiff/tiff.hpp"
#include "plugins/gobject/regex.hpp"

namespace cudachunk {
namespace {

constexpr const char* kSkip =
    "Save it as .npy; or if its samples lie in one piece, set offset on cudachunkfilesrc, and type";
constexpr const char* kRead = "Read it with cudachunkfilesrc";
constexpr const char* kSave = "Save the array as .npy, with numpy.save";
constexpr const char* kUnpack = "Unpack it first";
constexpr const char* kDecode = "Put decodebin before cudaupload";

struct Signature {
  const char* pattern;
  const char* name;
  const char* remedy;
};

// The first that fits counts, so a format comes before the one that it is built on.
constexpr auto kSignatures = std::to_array<Signature>({
    {R"(\x93NUMPY)", "a NumPy .npy file", kRead},
    {R"((?:RIF[FX]|RF64|BW64)....WAVE)", "a WAV file", "Put wavparse before cudaupload"},
    {R"(SIMPLE  = +[TF])", "a FITS file", kSkip},
    {R"(MATLAB 7\.3 MAT-file)", "a MATLAB file", kRead},
    {R"(MATLAB \d\.\d MAT-file)", "a MATLAB file", kSave},
    {R"((?:.{512}|.{1024}|.{2048})?\x89HDF\r\n\x1a\n)", "an HDF5 or netCDF-4 file", kRead},
    {R"(\x0e\x03\x13\x01.{6}\0\x1e)", "an HDF4 file", kSave},
    {R"(CDF(?:[\x01\x02].{4}|\x05.{8})\0\0\0[\0\x0a])", "a netCDF file", kSave},
    {R"(.{12}(?:[\0-\x10\x65]\0\0\0|\0\0\0[\0-\x10\x65]).{192}MAP[ \0])", "an MRC file", kSkip},
    {R"((?:\x5c\x01\0\0|\0\0\x01\x5c).{340}n[+i]1\0|....n[+i]2\0\r\n\x1a\n)", "a NIfTI file",
     kSkip},
    {R"(.{128}DICM\x02\0)", "a DICOM file", kSave},
    {R"(NRRD000\d)", "an NRRD file", kSkip},
    {R"(II\+\0\x08\0\0\0|MM\0\+\0\x08\0\0)", "a BigTIFF file", kRead},
    {R"(BLUE(?:EEEI|IEEE))", "a Midas BLUE file", kSkip},
    {R"(\x0c\0\0\0HEADER_START)", "a SIGPROC filterbank file", kSkip},
    {R"(PAR1\x15|ARROW1\0\0)", "a Parquet or Arrow file", kSave},
    {R"(....\0\0\0\0\{"\w)", "a safetensors file", kSave},
    {R"(\x80[\x04\x05]\x95....\0\0\0\0)", "a Python pickle", kSave},
    {R"(\s*\{\s*"(?:global|captures|annotations)\x22\s*:)", "SigMF metadata",
     "Give it the suffix .sigmf-meta, and read it with cudachunkfilesrc"},
    {R"(PK\x03\x04[\x0a-\x3f]\0..[\0\x08\x09\x0c\x0e\x5d\x5f\x63]\0)",
     "a zip archive, such as .npz", "Unpack it first, or save each array with numpy.save"},
    {R"(.{257}ustar[\0 ])", "a tar archive, such as a SigMF archive",
     "Unpack it first, with tar xf"},
    {R"(\x1f\x8b\x08[\0-\x1f]....[\0\x02\x04][\0-\x0d\x13\xff])", "compressed with gzip",
     "Unpack it first, or pipe it from zcat into fdsrc"},
    {R"(\x28\xb5\x2f\xfd[\0-\x07\x20-\x27\x40-\x47\x60-\x67\x80-\x87\xa0-\xa7\xc0-\xc7\xe0-\xe7])",
     "compressed with zstd", "Unpack it first, or pipe it from zstdcat into fdsrc"},
    {R"(\xfd7zXZ\0)", "compressed with xz", kUnpack},
    {R"(BZh[1-9]1AY&SY)", "compressed with bzip2", kUnpack},
    {R"(\x04\x22\x4d\x18[\x40-\x7f][\x40\x50\x60\x70])", "compressed with LZ4", kUnpack},
    {R"(7z\xbc\xaf\x27\x1c)", "a 7z archive", kUnpack},
    {R"(\xff\xd8\xff(?:[\xe0\xe1]..(?:JFIF|Exif)\0|\xdb\0[\x43\x84]))", "a JPEG file",
     "Put jpegdec before cudaupload"},
    {R"(ID3[\x02-\x04]\0.[\0-\x7f]{4}[A-Z0-9]{3})", "an audio file with ID3 tags", kDecode},
    {R"((?:[^\0-\x08\n]{0,256}\n)?(?=.*\d[j)\x22]*\r?\n.*\d)[\t\r\n -~]{20,}\z)", "text of numbers",
     "Read it with numpy.loadtxt, and save it with numpy.save"},
});

constexpr const char* kMedia =
    "audio/x-flac; application/ogg; audio/ogg; video/ogg; audio/x-aiff; audio/x-w64; audio/x-caf; "
    "video/quicktime; audio/x-m4a; video/x-matroska; video/webm; video/x-msvideo; "
    "application/x-yuv4mpeg; image/png; image/gif; image/bmp; image/webp; image/jp2; image/x-exr; "
    "image/x-portable-graymap; image/x-portable-pixmap";

std::string sentence(const std::string& name, const char* remedy) { return name + ". " + remedy; }

// The helper that takes caps would ask fewer typefinders, but GStreamer 1.22's leaves out those
// whose plugin is loaded.
std::string media_type_of(std::string_view head) {
  GstTypeFindProbability probability = GST_TYPE_FIND_NONE;
  const CapsPtr found{gst_type_find_helper_for_data(
      nullptr, reinterpret_cast<const guint8*>(head.data()), head.size(), &probability)};
  const bool certain =
      found && probability >= GST_TYPE_FIND_MAXIMUM &&
      gst_caps_can_intersect(found.get(), CapsPtr{gst_caps_from_string(kMedia)}.get());
  return certain ? gst_structure_get_name(gst_caps_get_structure(found.get(), 0)) : "";
}

}  // namespace

std::string recognise_file(std::string_view head, std::uint64_t size) {
  // Never destroyed: a streaming thread may outlast the static destructors.
  static const auto& patterns = *[] {
    auto* all = new std::vector<Regex>;
    for (const Signature& signature : kSignatures)
      all->emplace_back((std::string{"(?s)\\A(?:"} + signature.pattern + ')').c_str());
    return all;
  }();
  if (head.empty()) return "";
  for (auto pattern = patterns.begin(); const Signature& signature : kSignatures) {
    if ((pattern++)->occurs_in(head)) return sentence(signature.name, signature.remedy);
  }
  if (store::starts_tiff(head, size)) return sentence("a TIFF file", kRead);
  const std::string media = media_type_of(head);
  return media.empty() ? "" : sentence("a file of the type " + media, kDecode);
}

}  // namespace cudachunk

#include <algorithm>

#include "kernels/expression/tokens.hpp"
#include "kernels/operations/kernel/kernel.hpp"
#include "plugins/format/compute_caps.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/settings/home.hpp"
#include "plugins/settings/named_values.hpp"
#include "plugins/stage/compute_element.hpp"

namespace cudachunk {
namespace {

constexpr int kMostOuterBlocks = 65535;
constexpr int kMostReach = 65536;

// Whether each plane of the format is rows of pixels, of 8 or 16 bits in the machine's order.
bool suits_kernels(const GstVideoFormatInfo& format) {
  if (!has_whole_samples(format) || (format.n_planes == 1 && format.w_sub[1] != 0)) return false;
  GstVideoInfo video;
  gst_video_info_set_format(&video, format.format, 2, 2);
  return !layout_of(video).encoding.big_endian;
}

bool is_qualified_name(std::string_view text) {
  for (std::size_t end = 0; (end = text.find("::")) != std::string_view::npos;
       text.remove_prefix(end + 2)) {
    if (!expression::is_name(text.substr(0, end))) return false;
  }
  return expression::is_name(text);
}

jit::File read_source(const std::string& location) {
  const std::string path = expand_home(location);
  std::string text = as_utf8(read_file(path, "The kernel"));
  if (text.find('\0') != std::string::npos) {
    throw SettingsError{"\"" + location +
                        "\" is not text. location takes CUDA source, not a compiled file."};
  }
  return {path, std::move(text)};
}

// Empty if unset.
std::optional<std::array<unsigned, 3>> parse_grid(const std::string& grid) {
  if (grid.empty()) return std::nullopt;
  std::vector<int> counts;
  try {
    counts = parse_dims(grid);
  } catch (const SettingsError&) {  // NOLINT(bugprone-empty-catch): the error below says more.
  }
  if (counts.empty() || counts.size() > 3 ||
      std::any_of(counts.begin() + 1, counts.end(),
                  [](int count) { return count > kMostOuterBlocks; })) {
    throw SettingsError{"grid=\"" + grid +
                        "\" is not one to three counts of blocks, as 60,34. The first "
                        "may be from 1 to 2147483647, and the others to 65535."};
  }
  std::array<unsigned, 3> all{1, 1, 1};
  std::ranges::copy(counts, all.begin());
  return all;
}

struct KernelSettings {
  using Self = KernelSettings;
  static constexpr ElementInfo kInfo{
      .type_name = "GstCudaChunkKernel",
      .long_name = "CUDA chunk kernel",
      .classification = "Filter/Effect/Hardware",
      .description = "Runs a kernel from a CUDA source file on every chunk",
      .never_holds_back = true};

  static Properties<Self> properties() {
    constexpr auto kAtStart = Mutability::kAtStart;
    return {
        {"location", &Self::location, kAtStart,
         "The CUDA source file, in C++20. It is trusted code"},
        {"entry", &Self::entry, kAtStart,
         "The kernel's name, with its namespaces; extern \"C\" is not needed"},
        {"params", &Self::params, Mutability::kPlaying, "Named numbers, as \"radius=2\""},
        {"type", &Self::type, kAtStart, "The output's sample type (unset = the input's)"},
        {"grid", &Self::grid, kAtStart,
         "Blocks, as 128 or 60,34 or 8,8,8 (unset = a thread for each sample, along x)"},
        {"threads-per-block", &Self::threads_per_block, kAtStart, "Threads in a block, along x",
         Range{1, 1024}},
        {"shared-memory", &Self::shared_memory, kAtStart,
         "Bytes for extern __shared__, up to what the GPU has for a block",
         Range{0, G_MAXINT, "no negative number"}},
        {"history", &Self::history, kAtStart, "Items before its chunk that the kernel reads",
         Range{0, kMostReach}},
        {"lookahead", &Self::lookahead, kAtStart, "Items after its chunk that the kernel reads",
         Range{0, kMostReach}},
    };
  }

  static CapsPtr sink_caps() { return device_caps(suits_kernels); }
  static CapsPtr src_caps() { return sink_caps(); }
  [[nodiscard]] CapsPtr transform_caps(GstPadDirection direction, GstCaps* caps) const {
    return type.empty() ? across_same_format(direction, caps)
                        : across_retyping(direction, caps, true);
  }
  [[nodiscard]] bool looks_ahead() const { return lookahead != 0; }

  static std::unique_ptr<kernels::Operation> make_operation(const Configurable<Self>& element) {
    const Self now = element.checked_settings();
    if (now.location.empty())
      throw SettingsError{"location is not set. Give it a CUDA source file."};
    if (!is_qualified_name(now.entry)) {
      throw SettingsError{"entry=\"" + now.entry +
                          "\" is not a name. Give it that of the __global__ function."};
    }
    const Params params{[&element] { return element.settings().params; }};
    const auto blocks = parse_grid(now.grid);
    const auto type = type_setting(now.type);
    kernels::CustomKernel kernel{read_source(now.location), now.entry, params.names};
    return kernels::make_kernel({.kernel = std::move(kernel),
                                 .type = type,
                                 .params = params.values,
                                 .blocks = blocks,
                                 .threads_per_block = now.threads_per_block,
                                 .shared_bytes = now.shared_memory,
                                 .history = static_cast<std::uint64_t>(now.history),
                                 .lookahead = now.lookahead});
  }

  std::string location;
  std::string entry;
  std::string params;
  std::string type;
  std::string grid;
  int threads_per_block = 256;
  int shared_memory = 0;
  int history = 0;
  int lookahead = 0;
};

}  // namespace

extern GType kernel_type() { return element_type<ComputeElement<KernelSettings>>(); }

}  // namespace cudachunk

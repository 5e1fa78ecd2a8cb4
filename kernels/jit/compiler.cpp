#include "kernels/jit/compiler.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "kernels/jit/nvrtc.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::jit {
namespace {

constexpr const char* kPrelude = "cudachunk-prelude.cuh";

struct Header {
  const char* name;
  const char* text;
};

// The build embeds them, so that an installed library needs no files.
constexpr auto kHeaders = std::to_array<Header>({
#include "kernels/shared_headers.inc"
});

std::atomic<std::size_t> count{0};

// For a GPU that is newer than NVRTC, the driver compiles the PTX of the latest one before it.
std::string target_of(const Source& source) {
  const std::vector<int> known = Nvrtc::get().architectures();
  const auto later = std::ranges::upper_bound(known, source.architecture);
  return later == known.begin() || later[-1] == source.architecture
             ? "sm_" + std::to_string(source.architecture)
             : "compute_" + std::to_string(later[-1]);
}

std::vector<std::string> options_for(const Source& source) {
  std::vector<std::string> options{"--std=c++20", "--gpu-architecture=", "--pre-include="};
  options[1] += target_of(source);
  options[2] += kPrelude;
  options.insert(options.end(), source.options.begin(), source.options.end());
  return options;
}

class Program {
 public:
  explicit Program(const Source& source) {
    std::vector<const char*> names{kPrelude};
    std::vector<const char*> texts{source.prelude.c_str()};
    for (const auto& [name, text] : kHeaders) {
      names.push_back(name);
      texts.push_back(text);
    }
    check(nvrtc_.create(&handle_, source.file.text.c_str(), source.file.name.c_str(),
                        static_cast<int>(names.size()), texts.data(), names.data()));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtc_.destroy(&handle_); }

  Binary compile(const Source& source) {
    for (const std::string& entry : source.entries) check(nvrtc_.add_name(handle_, entry.c_str()));
    const std::vector<std::string> options = options_for(source);
    std::vector<const char*> words;
    words.reserve(options.size());
    for (const std::string& option : options) words.push_back(option.c_str());
    ++count;
    const int status = nvrtc_.compile(handle_, static_cast<int>(words.size()), words.data());

    std::string log = read(nvrtc_.log_size, nvrtc_.log);
    log.erase(log.find_last_not_of(std::string_view{"\n\0", 2}) + 1);
    if (status != 0) {
      throw UserError{source.file.name + " does not compile for sm_" +
                      std::to_string(source.architecture) + ":\n" +
                      (log.empty() ? nvrtc_.error_string(status) : log)};
    }
    Binary binary{.image = target_of(source).starts_with("sm_")
                               ? read(nvrtc_.image_size, nvrtc_.image)
                               : read(nvrtc_.ptx_size, nvrtc_.ptx),
                  .warnings = std::move(log)};
    for (const std::string& entry : source.entries) {
      const char* lowered = nullptr;
      check(nvrtc_.lowered_name(handle_, entry.c_str(), &lowered));
      binary.entries.emplace_back(lowered);
    }
    return binary;
  }

 private:
  void check(int status) const {
    if (status != 0) throw UserError{std::string{"NVRTC failed: "} + nvrtc_.error_string(status)};
  }

  std::string read(auto size_of, auto contents_of) const {
    std::size_t size = 0;
    check(size_of(handle_, &size));
    std::string contents(size, '\0');
    check(contents_of(handle_, contents.data()));
    return contents;
  }

  const Nvrtc& nvrtc_ = Nvrtc::get();
  Nvrtc::Program* handle_ = nullptr;
};

}  // namespace

Binary compile(const Source& source) { return Program{source}.compile(source); }

std::string identify(const Source& source) {
  std::string text = Nvrtc::get().release();
  const auto add = [&](std::string_view part) { (text += '\0') += part; };
  for (const std::string* part : {&source.file.name, &source.file.text, &source.prelude})
    add(*part);
  for (const std::string& entry : source.entries) add(entry);
  for (const std::string& option : options_for(source)) add(option);
  for (const Header& header : kHeaders) add(header.text);
  return text;
}

// NVIDIA puts the library into lib64 beside include, and Debian one folder deeper.
std::vector<std::string> toolkit_includes() {
  std::error_code ignored;
  const std::filesystem::path file = Nvrtc::get().file();
  for (std::filesystem::path above : {file, canonical(file, ignored)}) {
    for (; above.has_relative_path(); above = above.parent_path()) {
      const auto folder = above.parent_path() / "include";
      if (exists(folder / "cuda_fp16.h", ignored))
        return {"--include-path=" + folder.string(),
                "--include-path=" + (folder / "cccl").string()};
    }
  }
  return {};
}

std::size_t compilations() noexcept { return count; }

}  // namespace cudachunk::jit

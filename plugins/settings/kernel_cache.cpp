#include "plugins/settings/kernel_cache.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "plugins/gobject/error.hpp"
#include "plugins/gobject/owned.hpp"
#include "plugins/settings/files.hpp"
#include "plugins/settings/home.hpp"

namespace cudachunk {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 512;
constexpr std::size_t kDigestLength = 64;
constexpr const char* kSuffix = ".kernel";
// It is part of each entry's name, so other versions never read what this one wrote.
constexpr const char* kLayout = "digest warnings entries... 0 image";

std::string digest_of(const std::string& bytes) {
  return StringPtr{g_compute_checksum_for_data(G_CHECKSUM_SHA256,
                                               reinterpret_cast<const guchar*>(bytes.data()),
                                               bytes.size())}
      .get();
}

// Empty if the cache is turned off.
fs::path folder() {
  const char* chosen = g_getenv("GST_CUDACHUNK_CACHE");
  return chosen != nullptr ? fs::path{expand_home(chosen)}
                           : fs::path{g_get_user_cache_dir()} / "gst-cudachunk";
}

// The digest covers the name too, so that an entry cannot stand in for another.
std::string pack(const jit::Binary& binary, const std::string& name) {
  std::string body = binary.warnings + '\0';
  for (const std::string& entry : binary.entries) body += entry + '\0';
  body += '\0' + binary.image;
  return digest_of(name + body) + body;
}

std::optional<jit::Binary> unpack(const std::string& contents, const std::string& name) {
  const std::string body = contents.substr(std::min(kDigestLength, contents.size()));
  if (!contents.starts_with(digest_of(name + body))) return std::nullopt;
  std::size_t at = 0;
  const auto next = [&] {
    std::string text = body.substr(at, body.find('\0', at) - at);
    at += text.size() + 1;
    return text;
  };
  jit::Binary binary{.warnings = next()};
  for (std::string entry = next(); !entry.empty(); entry = next()) binary.entries.push_back(entry);
  binary.image = body.substr(at);
  return binary;
}

std::optional<jit::Binary> load(const fs::path& file) try {
  auto binary = unpack(read_file(file, "A cached kernel"), file.filename());
  std::error_code ignored;  // The time only decides which entries go first.
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return binary;
} catch (const std::exception&) {
  return std::nullopt;
}

// Others may be removing the same files.
void prune(const fs::path& cache) {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator{cache}) {
    if (entry.path().extension() == kSuffix &&
        entry.path().stem().string().size() == kDigestLength) {
      entries.emplace_back(entry.last_write_time(ignored), entry.path());
    }
  }
  std::ranges::sort(entries, std::greater{});
  for (std::size_t i = kMostEntries; i < entries.size(); ++i)
    fs::remove(entries[i].second, ignored);
}

// GLib writes a temporary file and renames it, so a reader sees a whole entry or none.
void store(const fs::path& file, const jit::Binary& binary) try {
  const std::string contents = pack(binary, file.filename());
  if (g_mkdir_with_parents(file.parent_path().c_str(), 0700) != 0 ||
      !g_file_set_contents_full(file.c_str(), contents.data(), std::ssize(contents),
                                G_FILE_SET_CONTENTS_CONSISTENT, 0600, nullptr)) {
    throw std::runtime_error{file.string() + " cannot be written"};
  }
  prune(file.parent_path());
} catch (const std::exception&) {
  log_current_exception("cache a kernel");
}

}  // namespace

jit::Binary compile_cached(const jit::Source& source) {
  const fs::path cache = folder();
  const std::string target = source.file.name + " for sm_" + std::to_string(source.architecture);
  // What it includes may have changed.
  if (cache.empty() || source.file.text.find("include") != std::string::npos) {
    log_info("Compiling " + target +
             (cache.empty() ? ": the cache is off" : ": it includes files"));
    return jit::compile(source);
  }
  const fs::path file = cache / (digest_of(kLayout + jit::identify(source)) + kSuffix);
  if (auto binary = load(file)) {
    log_info("Loaded " + target + " from " + file.string());
    return std::move(*binary);
  }
  log_info("Compiling " + target + ": the cache does not have it");
  jit::Binary binary = jit::compile(source);
  store(file, binary);
  return binary;
}

}  // namespace cudachunk

#include "kernels/operations/kernel/source.hpp"

#include <array>
#include <filesystem>

namespace cudachunk::kernels {
namespace {

// In the order of kSampleTypes.
constexpr std::array<const char*, kSampleTypes.size()> kTypeNames{
    "signed char",
    "short",
    "int",
    "long long",
    "unsigned char",
    "unsigned short",
    "unsigned",
    "unsigned long long",
    "Float16",
    "Bfloat16",
    "float",
    "double",
    "Complex<float>",
    "Complex<short>",
    "Complex<signed char>",
    "Complex<unsigned char>",
    "Complex<double>",
    "Complex<int>",
    "Complex<unsigned short>",
    "Complex<unsigned>",
};

std::string name_of(SampleType type) { return kTypeNames.at(static_cast<std::size_t>(type)); }

}  // namespace

jit::Source custom_source(const CustomKernel& kernel, int architecture) {
  std::string prelude = "#include \"kernels/operations/kernel/samples.cuh\"\n";
  for (const char* name : {"Float16", "Bfloat16", "Complex", "convert"}) {
    prelude += std::string{"using cudachunk::"} + name + ";\n";
  }
  prelude += "using Chunk = cudachunk::KernelChunk;\nusing In = " + name_of(kernel.in) +
             ";\nusing Out = " + name_of(kernel.out) + ";\n#line 1 \"params\"\nstruct Params {";
  for (const std::string& param : kernel.params) prelude += " double " + param + ';';
  prelude += " };\n";

  // CUDA would pass the arguments to any signature, and the kernel would misread them.
  const std::string check =
      "\n\n#line 1 \"entry\"\nstatic_assert(cudachunk::kSame<decltype(" + kernel.entry +
      "), void(const In*, Out*, Chunk, Params)>,\n\"It must be __global__ void " + kernel.entry +
      "(const In*, Out*, Chunk, Params), where In is " + name_of(kernel.in) + " and Out is " +
      name_of(kernel.out) + "\");\n";

  std::vector<std::string> options = jit::toolkit_includes();
  options.push_back("--include-path=" +
                    std::filesystem::absolute(kernel.file.name).parent_path().string());
  options.emplace_back("--generate-line-info");  // For compute-sanitizer.
  return {.file = {kernel.file.name, kernel.file.text + check},
          .prelude = prelude,
          .entries = {kernel.entry},
          .options = options,
          .architecture = architecture};
}

}  // namespace cudachunk::kernels

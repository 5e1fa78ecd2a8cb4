#include "kernels/operations/infer/session.hpp"

#include <algorithm>

#include "kernels/runtime/host/processors.hpp"
#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels::onnx {
namespace {

constexpr int kInfo = 1;

std::optional<SampleType> type_of(int element) {
  using enum SampleType;
  // A truth value is a byte.
  static const std::map<int, SampleType> types{
      {1, kFloat32}, {2, kUint8},   {3, kInt8},     {4, kUint16},   {5, kInt16},
      {6, kInt32},   {7, kInt64},   {9, kUint8},    {10, kFloat16}, {11, kFloat64},
      {12, kUint32}, {13, kUint64}, {16, kBfloat16}};
  const auto found = types.find(element);
  return found != types.end() ? std::optional{found->second} : std::nullopt;
}

// The log is the one place where the CUDA provider names what it cannot run. Arithmetic on shapes,
// which it leaves to the CPU on purpose, is not among that.
void note_message(void* operators, int severity, const char* /*category*/, const char* /*id*/,
                  const char* /*location*/, const char* message) {
  constexpr std::string_view kBeforeName = " for Op type: ";
  const std::string_view text = message;
  if (const std::size_t at = text.find(kBeforeName);
      text.starts_with("CUDA kernel not") && at != std::string_view::npos) {
    const std::string_view rest = text.substr(at + kBeforeName.size());
    static_cast<std::set<std::string>*>(operators)->emplace(rest.substr(0, rest.find(' ')));
  }
  if (severity > kInfo) log_info(std::string{"ONNX Runtime: "} + message);
}

}  // namespace

std::string Port::shape_text() const {
  std::string text;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const std::string free = dim_names[axis].empty() ? "any" : dim_names[axis];
    text += (axis != 0 ? ", " : "") + (dims[axis] >= 0 ? std::to_string(dims[axis]) : free);
  }
  return '(' + text + (dims.size() == 1 ? ",)" : ")");
}

std::size_t Binding::bytes() const {
  return product_of(shape) * info(port->type.value_or(SampleType::kUint8)).bytes;
}

Session::Session(const Api& api, std::string path, const SessionOptions& options)
    : api_{api},
      path_{std::move(path)},
      memory_{api.make(api.create_memory_info, api.release_memory_info,
                       options.stream != nullptr ? "Cuda" : "Cpu", 0, options.gpu, 0)},
      run_options_{api.make(api.create_run_options, api.release_run_options)},
      session_{nullptr, api.release_session} {
  const Object settings = api.make(api.create_options, api.release_options);
  api.check(api.set_logger(settings.get(), note_message, &cpu_operators_));
  api.check(api.set_severity(settings.get(), kInfo));
  api.check(api.set_threads(settings.get(), options.stream != nullptr ? 1 : usable_processors()));
  // Its idle threads would take the processors from the decoders.
  api.check(api.configure(settings.get(), "session.intra_op.allow_spinning", "0"));
  if (options.inspects) api.check(api.set_optimisation(settings.get(), 0));
  for (const auto& [name, length] : options.fixed_dims)
    api.check(api.fix_dimension(settings.get(), name.c_str(), length));
  if (options.stream != nullptr) add_gpu(settings.get(), options);

  Handle loaded = nullptr;
  api.check(api.create_session(api.environment, path_.c_str(), settings.get(), &loaded),
            "The model \"" + path_ + "\" is damaged, or is none that ONNX Runtime can run");
  session_.reset(loaded);
  uses_cpu_ = options.stream == nullptr || !cpu_operators_.empty() ||
              has_port_on_cpu(api.input_count, api.input_memories) ||
              has_port_on_cpu(api.output_count, api.output_memories);
  if (!uses_cpu_)
    api.check(
        api.configure_run(run_options_.get(), "disable_synchronize_execution_providers", "1"));
}

void Session::add_gpu(Handle to, const SessionOptions& options) const {
  const std::string refusal =
      api_.path.string() +
      " cannot use the GPU. Install onnxruntime-gpu[cuda,cudnn] in place of "
      "onnxruntime, or set backend=host on cudaupload";
  api_.refuse_second_copy();
  api_.preload_cuda_libraries();
  Handle raw = nullptr;
  api_.check(api_.create_cuda_options(&raw), refusal);
  const Object cuda{raw, api_.release_cuda_options};

  std::map<std::string, std::string> all = options.cuda_options;
  all.emplace("prefer_nhwc", "1");
  all.emplace("fuse_conv_bias", "1");
  all["device_id"] = std::to_string(options.gpu);
  all["enable_cuda_graph"] = "0";  // It would capture in the global mode. See capture_graph().
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : all) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  api_.check(api_.set_cuda_options(raw, keys.data(), values.data(), keys.size()),
             options.cuda_options.empty() ? refusal : "cuda-options cannot be set");
  api_.check(api_.set_cuda_pointer(raw, "user_compute_stream", options.stream));
  api_.check(api_.add_cuda_provider(to, raw), refusal);
}

bool Session::has_port_on_cpu(decltype(Api::input_count) count,
                              decltype(Api::input_memories) memories) const {
  std::size_t size = 0;
  api_.check(count(session_.get(), &size));
  std::vector<Handle> all(size);
  api_.check(memories(session_.get(), all.data(), size));
  return std::ranges::any_of(all, [&](Handle memory) {
    constexpr int kGpu = 1;
    int device = kGpu;
    if (memory != nullptr) api_.device_type(memory, &device);
    return device != kGpu;
  });
}

Port Session::port_of(const Object& type) const {
  Port port;
  Handle tensor = nullptr;
  api_.check(api_.as_tensor_type(type.get(), &tensor));
  if (tensor == nullptr) return port;
  api_.check(api_.element_type(tensor, &port.element));
  port.type = type_of(port.element);
  std::size_t rank = 0;
  api_.check(api_.rank(tensor, &rank));
  port.dims.resize(rank);
  api_.check(api_.dimensions(tensor, port.dims.data(), rank));
  std::vector<const char*> names(rank, "");
  api_.check(api_.dimension_names(tensor, names.data(), rank));
  port.dim_names.assign(names.begin(), names.end());
  return port;
}

std::vector<Port> Session::ports(decltype(Api::input_count) count, decltype(Api::input_name) name,
                                 decltype(Api::input_type) type) const {
  Handle allocator = nullptr;
  api_.check(api_.default_allocator(&allocator));
  std::size_t size = 0;
  api_.check(count(session_.get(), &size));
  std::vector<Port> all;
  for (std::size_t index = 0; index < size; ++index) {
    Port& port =
        all.emplace_back(port_of(api_.make(type, api_.release_type, session_.get(), index)));
    char* text = nullptr;
    api_.check(name(session_.get(), index, allocator, &text));
    port.name = text;
    api_.check(api_.free(allocator, text));
  }
  return all;
}

std::vector<Port> Session::inputs() const {
  return ports(api_.input_count, api_.input_name, api_.input_type);
}

std::vector<Port> Session::outputs() const {
  return ports(api_.output_count, api_.output_name, api_.output_type);
}

// The library allocates an output that has no address.
std::vector<Object> Session::call(const Binding& input, std::span<const Binding> outputs) const {
  const auto tensor_of = [&](const Binding& binding) {
    if (binding.data == nullptr) return Object{nullptr, api_.release_value};
    const std::vector<std::int64_t> dims{binding.shape.begin(), binding.shape.end()};
    return api_.make(api_.create_tensor, api_.release_value, memory_.get(), binding.data,
                     binding.bytes(), dims.data(), dims.size(), binding.port->element);
  };
  const Object argument = tensor_of(input);
  std::vector<Object> results;
  std::vector<Handle> values;
  std::vector<const char*> names;
  for (const Binding& output : outputs) {
    values.push_back(results.emplace_back(tensor_of(output)).get());
    names.push_back(output.port->name.c_str());
  }
  const char* name = input.port->name.c_str();
  Handle value = argument.get();
  if (Status status = api_.run(session_.get(), run_options_.get(), &name, &value, 1, names.data(),
                               names.size(), values.data())) {
    api_.check(status, "The model \"" + path_ + "\" failed on an input of the shape " +
                           to_string(input.shape));
  }
  for (std::size_t n = 0; n < values.size(); ++n) {
    if (!results[n]) results[n].reset(values[n]);
  }
  return results;
}

void Session::run(const Binding& input, std::span<const Binding> outputs) const {
  static_cast<void>(call(input, outputs));
}

std::vector<Shape> Session::try_out(const Binding& input, std::span<const Port> outputs) const {
  std::vector<Binding> unplaced;
  for (const Port& port : outputs) unplaced.push_back({&port});
  std::vector<Shape> shapes;
  for (const Object& value : call(input, unplaced)) {
    const Port seen = port_of(api_.make(api_.value_type, api_.release_type, value.get()));
    shapes.emplace_back(seen.dims.begin(), seen.dims.end());
  }
  return shapes;
}

}  // namespace cudachunk::kernels::onnx

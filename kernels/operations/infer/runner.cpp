#include "kernels/operations/infer/runner.hpp"

#include "kernels/operations/common/for_each.hpp"
#include "kernels/runtime/cuda/context.hpp"
#include "kernels/runtime/log.hpp"
#include "kernels/user_error.hpp"

namespace cudachunk::kernels::onnx {
namespace {

// Knowing them, ONNX Runtime computes shapes once, and not on the CPU in each run. A name that
// stands for two lengths is left free.
std::map<std::string, std::int64_t> named_dims(const Port& port, const Shape& shape) {
  std::map<std::string, std::int64_t> dims;
  std::set<std::string> unfit{""};
  for (std::size_t axis = 0; axis < port.dims.size(); ++axis) {
    const auto length = static_cast<std::int64_t>(shape[axis]);
    if (dims.emplace(port.dim_names[axis], length).first->second != length)
      unfit.insert(port.dim_names[axis]);
  }
  for (const std::string& name : unfit) dims.erase(name);
  return dims;
}

Shape batch_of(std::size_t rows, Shape row) {
  row.insert(row.begin(), rows);
  return row;
}

// The library's kernels may count on the alignment of its own allocations.
bool is_aligned(const std::uint8_t* data) {
  return reinterpret_cast<std::uintptr_t>(data) % kBlockAlignment == 0;
}

void copy(Stream& stream, std::uint8_t* to, const std::uint8_t* from, std::size_t bytes) {
  stream.copy(reinterpret_cast<std::byte*>(to), reinterpret_cast<const std::byte*>(from), bytes);
}

// With the device's context current. On the host it runs on this thread, which gets its exceptions.
void in_context(Stream& stream, bool on_gpu, const std::function<void()>& work) {
  on_gpu ? stream.launch({.cuda = [&](CUstream_st*) { return work(), 0; }}) : work();
}

}  // namespace

Runner::Runner(const Model& model, const Shapes& shapes, std::size_t rows,
               const RunnerOptions& options, const std::shared_ptr<Device>& device, Stream& stream)
    : context_{device->identity().context}, input_{&model.input(), batch_of(rows, shapes.row)} {
  log_info("Loading the model for inputs of the shape " + to_string(input_.shape));
  const auto place = [&](Binding& binding) {
    binding.data = spaces_.emplace_back(device).reserve<std::uint8_t>(stream, binding.bytes());
  };
  place(input_);
  for (const auto& [row, has_batch_axis] : shapes.outputs) {
    place(outputs_.emplace_back(
        Binding{&model.outputs()[outputs_.size()], has_batch_axis ? batch_of(rows, row) : row}));
  }
  load_jobs<Conversion>(stream);
  in_context(stream, context_ != nullptr, [&] {
    session_ = std::make_unique<Session>(
        model.api(), model.path(),
        SessionOptions{.fixed_dims = named_dims(model.input(), input_.shape),
                       .stream = cuda_handle(stream),
                       .gpu = context_ != nullptr ? device->identity().index : 0,
                       .cuda_options = options.cuda_options});
  });

  std::string slow;
  for (const std::string& name : session_->cpu_operators())
    slow += (slow.empty() ? "" : ", ") + name;
  if (!slow.empty()) {
    warn_user("The model \"" + model.path() +
              "\" is slow, because ONNX Runtime leaves these "
              "operators to the CPU: " +
              slow + ". Export it without them, or for another opset or type.");
  } else if (!session_->uses_cpu() && options.uses_graph) {
    capture(stream);
  }
}

Runner::~Runner() {
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    if (context_ == nullptr) return;
    if (process_is_exiting()) {
      std::ignore = session_.release();
      return;
    }
    const ContextScope scope{context_};
    session_.reset();
  }
}

void Runner::run(Stream& stream, const Binding& input, std::span<const Binding> outputs) const {
  if (session_->uses_cpu()) stream.finish();
  in_context(stream, context_ != nullptr, [&] { session_->run(input, outputs); });
}

// This happens once, before the first result leaves, because an application that waited for the
// whole GPU meanwhile would get an error. That rules out a graph for each pair of blocks.
void Runner::capture([[maybe_unused]] Stream& stream) {
  if constexpr (CUDACHUNK_HAVE_CUDA) {
    const auto run_on_zeros = [&] { session_->run(input_, outputs_); };
    const auto succeeds = [&] {
      try {
        run(stream, input_, outputs_);
        return true;
      } catch (const UserError& error) {
        log_info(std::string{"A run on zeros failed: "} + error.what());
        return false;
      }
    };
    stream.zero(reinterpret_cast<std::byte*>(input_.data), input_.bytes());
    // The first run chooses kernels, and the second settles the memory.
    for (int count = 0; count < 2; ++count) {
      if (!succeeds()) return;
    }
    in_context(stream, true,
               [&] { replay_ = capture_graph(context_, cuda_handle(stream), run_on_zeros); });
    log_info(replay_ ? "Replaying the model as a graph"
                     : "The model cannot be replayed as a graph");
    // The library's own CUDA runtime may keep the capture's error for its next run.
    if (!replay_) succeeds();
  }
}

void Runner::enqueue(Stream& stream, Conversion input, std::span<std::uint8_t* const> outputs) {
  const std::size_t samples = product_of(input_.shape);
  const bool is_full = input.count == samples;
  Binding from = input_;
  if (!is_full || !input.is_copy || input.first < 0) {
    input.to = input_.data;
    for_each(stream, samples, input);
  } else if (std::uint8_t* data = input.from.at(input.first, 0); !replay_ && is_aligned(data)) {
    from.data = data;
  } else {
    copy(stream, input_.data, data, input_.bytes());
  }

  std::vector<Binding> to = outputs_;
  for (std::size_t n = 0; n < to.size(); ++n) {
    if (!replay_ && is_full && is_aligned(outputs[n])) to[n].data = outputs[n];
  }
  replay_ ? stream.launch({.cuda = replay_}) : run(stream, from, to);
  const std::size_t given = input.count / (samples / rows());
  for (std::size_t n = 0; n < to.size(); ++n) {
    if (to[n].data != outputs[n])
      copy(stream, outputs[n], to[n].data, to[n].bytes() / rows() * given);
  }
}

}  // namespace cudachunk::kernels::onnx

#include "kernels/runtime/cuda/graph.hpp"

#include <algorithm>

#include "kernels/owned.hpp"
#include "kernels/runtime/cuda/context.hpp"
#include "kernels/runtime/cuda/error.hpp"
#include "kernels/runtime/log.hpp"

namespace cudachunk {
namespace {

bool is_on_device(cudaGraphNode_t node) {
  cudaGraphNodeType type{};
  check(cudaGraphNodeGetType(node, &type), "read a graph");
  if (type != cudaGraphNodeTypeMemcpy) return type != cudaGraphNodeTypeHost;
  cudaMemcpy3DParms copy{};
  check(cudaGraphMemcpyNodeGetParams(node, &copy), "read a graph");
  return gpu_holding(copy.srcPtr.ptr) >= 0 && gpu_holding(copy.dstPtr.ptr) >= 0;
}

bool stays_on_device(cudaGraph_t graph) {
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph, nullptr, &count), "read a graph");
  std::vector<cudaGraphNode_t> nodes(count);
  if (count != 0) check(cudaGraphGetNodes(graph, nodes.data(), &count), "read a graph");
  return std::ranges::all_of(nodes, is_on_device);
}

}  // namespace

Replay capture_graph(CUctx_st* context, CUstream_st* stream, const std::function<void()>& enqueue) {
  // In the global mode, a decoder's thread could not even allocate meanwhile.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "begin a graph");
  bool is_whole = true;
  try {
    enqueue();
  } catch (const std::exception& error) {
    log_info(std::string{"The work cannot be recorded: "} + error.what());
    is_whole = false;
  }
  cudaGraph_t raw = nullptr;
  if (cudaStreamEndCapture(stream, &raw) != cudaSuccess) static_cast<void>(cudaGetLastError());
  const Owned<CUgraph_st, cudaGraphDestroy> graph{raw};
  if (!is_whole || !graph || !stays_on_device(raw)) return nullptr;

  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, raw, 0), "prepare a graph");
  const std::shared_ptr<CUgraphExec_st> shared{instance, [context](cudaGraphExec_t done) {
                                                 if (process_is_exiting()) return;
                                                 const ContextScope scope{context};
                                                 cudaGraphExecDestroy(done);
                                               }};
  return [shared](CUstream_st* on) { return cudaGraphLaunch(shared.get(), on); };
}

}  // namespace cudachunk

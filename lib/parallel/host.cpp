#include "parallel/host.hpp"

#include <omp.h>
#include <sched.h>

#include <array>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"

namespace sim::parallel {
namespace {

// Those of this host's ranks.
template <class T>
std::vector<T> gather_locally(const T& own) {
  const std::vector<T> all = all_gather(own);
  std::vector<T> local;
  for (const int other : local_ranks()) local.push_back(all[other]);
  return local;
}

// Each core is divided among the ranks that may run on it.
int share_of_cores() {
  cpu_set_t own{};
  ::sched_getaffinity(0, sizeof own, &own);
  const std::vector<cpu_set_t> masks = gather_locally(own);
  double cores = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto has_core = [core](const cpu_set_t& mask) { return CPU_ISSET(core, &mask); };
    if (has_core(own)) cores += 1 / static_cast<double>(std::ranges::count_if(masks, has_core));
  }
  return std::max(static_cast<int>(cores + 1e-6), 1);
}

}  // namespace

std::unique_ptr<Device> open_own_device(DeviceRequest request) {
  if (is_split() && !request.index && request.backend != Backend::cpu && count_gpus() > 0)
    request.index = local_rank() % count_gpus();
  std::unique_ptr<Device> device = open_device(request);
  if (const bool is_cpu = device->target().backend == Backend::cpu; any(is_cpu) && any(!is_cpu))
    throw RunError("some ranks have a GPU and some have none. Give each one, or use --backend cpu.");
  return device;
}

double share_of_free_memory(const Device& device) {
  const auto free = static_cast<double>(device.free_memory());
  if (!is_split()) return free;
  const std::size_t own = std::hash<std::string>{}(device.identity());
  return free / static_cast<double>(std::ranges::count(gather_locally(own), own));
}

void compile_in_turns(Compiler& compiler, const std::vector<Program>& programs) {
  std::vector<Program> own;
  for (std::size_t i = local_rank(); i < programs.size(); i += local_ranks().size()) own.push_back(programs[i]);
  compiler.prepare(own);
  compiler.prepare(programs);
}

HostAgreement::HostAgreement() {
  if (!is_split()) return;
  if (const int cores = share_of_cores(); environment_variable("OMP_NUM_THREADS").empty()) omp_set_num_threads(cores);
  std::array<char, 1024> path{};
  if (local_rank() == 0) {
    const auto folder = std::make_shared<TemporaryFolder>();
    folder->path().string().copy(path.data(), path.size() - 1);
    turns_folder_ = folder;
  }
  KernelCache::take_turns_in(gather_locally(path).front().data());
}

}  // namespace sim::parallel

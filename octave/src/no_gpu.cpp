#include "gpu.hpp"

namespace gpu {

static ferry_status refuse() { return ferry_fail(FERRY_NO_DEVICE, "this build has no GPU code"); }

ferry_status select_gpu(int) { return refuse(); }
ferry_status read_properties(int, Properties &) { return refuse(); }
ferry_status read_free_bytes(int64_t &) { return refuse(); }
ferry_status multiply_matrices(const ferry_view &, Factor, Factor, int64_t) { return refuse(); }

} // namespace gpu

#include "pending.hpp"

#include <algorithm>

#include "fusion.hpp"

namespace gpu {
namespace {

// Each may keep a few arrays alive that no variable names.
constexpr size_t most_pending = 32;

std::vector<std::weak_ptr<Node>> pending;

// Drops the nodes that have run, or that no value holds, and adds up the others.
int64_t promised_bytes() {
    int64_t bytes = 0;
    const auto is_gone = [&](const std::weak_ptr<Node> &entry) {
        const NodePtr node = entry.lock();
        const bool waits =
            node && node->is_pending() && node->holders > 0 && node->generation == generation();
        bytes += waits ? node->bytes() : 0;
        return !waits;
    };
    pending.erase(std::remove_if(pending.begin(), pending.end(), is_gone), pending.end());
    return bytes;
}

} // namespace

void track(const NodePtr &node) {
    if (node->is_pending()) pending.push_back(node);
    make_room(0);
}

void make_room(int64_t bytes) {
    for (int64_t promised = 0; (promised = promised_bytes()) > 0;) {
        if (promised <= (room() - bytes) / 2 && pending.size() <= most_pending) return;
        const NodePtr oldest = pending.front().lock();
        pending.erase(pending.begin());
        make_dense(oldest);
    }
}

void evaluate_all_pending() { make_room(room()); }

} // namespace gpu

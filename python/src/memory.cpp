#include "memory.hpp"

#include <algorithm>
#include <map>

namespace {

constexpr int64_t most_cached_bytes = int64_t{2} << 30, most_held_bytes = int64_t{1} << 30;
constexpr size_t most_blocks = 256;

struct Block {
    ferry_view owner;
    bool may_be_in_use;
};

// Neither is destroyed at exit, when Python and CUDA may be gone. The oldest block comes first.
auto &cached = *new std::map<ferry_place, std::vector<Block>>;
auto &held = *new std::vector<View>;

void wait_for(ferry_place place) {
    check(without_gil([&] { return ferry_wait_place(place); }));
}

// Eight sizes to an octave, so that similar arrays share blocks.
int64_t block_size(int64_t bytes) {
    if (bytes > most_cached_bytes) return bytes;
    int64_t unit = 512;
    while (unit * 16 < bytes) unit *= 2;
    return (std::max<int64_t>(bytes, 1) + unit - 1) / unit * unit;
}

void free_blocks(std::vector<Block> blocks) {
    if (blocks.empty()) return;
    const GilReleased released;
    for (Block &block : blocks) ferry_free(&block.owner);
}

void give_back(const Block &block) {
    if (byte_count(block.owner) > most_cached_bytes) return free_blocks({block});
    std::vector<Block> &blocks = cached[block.owner.place];
    blocks.push_back(block);
    int64_t total = 0;
    size_t first = blocks.size();
    while (first > 0 && blocks.size() - first < most_blocks &&
           (total += byte_count(blocks[first - 1].owner)) <= most_cached_bytes)
        first--;
    const auto kept = blocks.begin() + static_cast<std::ptrdiff_t>(first);
    std::vector<Block> oldest(blocks.begin(), kept);
    blocks.erase(blocks.begin(), kept);
    free_blocks(std::move(oldest));
}

Block take_block(int64_t bytes, ferry_place place) {
    std::vector<Block> &blocks = cached[place];
    for (auto at = blocks.end(); at != blocks.begin();) {
        if (byte_count((--at)->owner) != bytes) continue;
        Block block = *at;
        blocks.erase(at);
        if (ferry_read_only(block.owner).status == FERRY_OK) return block;
        ferry_free(&block.owner); // the GPU was reset
        break;
    }
    auto attempt = [&] {
        return ferry_alloc(FERRY_U8, FERRY_SHAPE(bytes), FERRY_ROW_MAJOR, place);
    };
    const ferry_view owner = without_gil(attempt);
    if (owner.status != FERRY_NO_MEMORY) return {checked(owner), false};
    free_cached();
    return {checked(without_gil(attempt)), false};
}

} // namespace

// An export's deleter may run on any thread, and after Python has ended.
Memory::~Memory() {
    if (!release || !Py_IsInitialized()) return;
    const GilHeld gil;
    const nb::error_scope pending_exception;
    or_sleep([&] {
        release(*this);
        tensor.dec_ref();
    });
}

void Memory::settle_for(ferry_stream stream) {
    if (has_expired)
        fail(PyExc_ValueError,
             "a stage's arrays are valid only during the stage; copy what you keep");
    const bool follows = busy_on == (stream ? stream : legacy_stream) &&
                         busy_on != per_thread_stream && (stream || is_gpu(place));
    if ((!busy_on || follows) && (stream || !has_side_stream)) return;
    const ferry_stream awaited = busy_on;
    wait_for(place);
    has_left_its_stream = true;
    if (busy_on == awaited) busy_on = nullptr;
}

int64_t byte_count(const ferry_view &view) { return ferry_byte_count(view.dtype, view.shape); }

ferry_shape shape_of(const std::vector<int64_t> &lengths) {
    if (lengths.size() > FERRY_MAX_RANK)
        fail(PyExc_ValueError,
             "the array has " + std::to_string(lengths.size()) + " axes; the limit is 8");
    ferry_shape shape = {static_cast<int32_t>(lengths.size()), {}};
    std::copy(lengths.begin(), lengths.end(), shape.dim);
    return shape;
}

ferry_place resolve_place(ferry_place place) {
    check(without_gil([&] { return ferry_resolve_place(&place); }));
    return place;
}

View allocate(ferry_dtype dtype, const ferry_shape &shape, ferry_layout layout, ferry_place place) {
    const ferry_view scalar = ferry_wrap(&dtype, dtype, FERRY_SHAPE(), layout, FERRY_HOST);
    const int64_t bytes = byte_count(checked(ferry_broadcast(scalar, shape)));
    auto memory = std::make_shared<Memory>();
    memory->place = resolve_place(place);
    const Block block = take_block(block_size(bytes), memory->place);
    memory->is_exported = block.may_be_in_use;
    memory->release = [owner = block.owner](const Memory &m) {
        give_back({owner, m.is_exported || m.busy_on});
    };
    if (block.may_be_in_use) wait_for(memory->place);
    memory->is_exported = false;
    // Derived from the block, so that it is refused if the block is lost.
    ferry_view view = ferry_slice(block.owner, 0, 0, bytes, 1);
    view.dtype = dtype;
    view.stride[0] = static_cast<int64_t>(ferry_dtype_size(dtype));
    view.shape.dim[0] = bytes / view.stride[0];
    return {checked(ferry_reshape(view, shape, layout)), memory};
}

void free_cached() {
    std::map<ferry_place, std::vector<Block>> all;
    all.swap(cached);
    for (auto &[place, blocks] : all) free_blocks(std::move(blocks));
}

void release_held() {
    std::vector<View> done;
    done.swap(held);
    for (const View &view : done) wait_for(view.view.place);
}

void hold_until_done(ferry_stream stream, std::initializer_list<const View *> views) {
    if (!stream) return;
    std::vector<View> replaced;
    for (const View *view : views) {
        if (!view->memory->is_foreign || view->view.place == FERRY_HOST) continue;
        const auto same = std::find_if(held.begin(), held.end(), [&](const View &other) {
            return other.view.data == view->view.data;
        });
        if (same == held.end()) continue;
        replaced.push_back(*same);
        held.erase(same);
    }
    int64_t earlier_bytes = 0;
    for (const View &view : held) earlier_bytes += byte_count(view.view);
    for (const View *view : views)
        if (view->memory->is_foreign && view->view.place != FERRY_HOST) held.push_back(*view);
    // ferry_wait refuses a capturing stream, whose capture a wider wait would spoil.
    if ((earlier_bytes > most_held_bytes || held.size() > most_blocks) &&
        without_gil([&] { return ferry_wait(stream); }) == FERRY_OK)
        release_held();
}

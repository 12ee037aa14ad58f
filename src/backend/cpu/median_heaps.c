/* One heap holds the upper half of the window, with the median at its root. Another holds the lower
 * half, complemented so that both have their least key first. A key that enters takes the node of
 * the one that leaves; if it belongs in the other heap, that heap's root moves over. */
#include "backend/cpu/median_heaps.h"

/* Four children halve the levels, and the least of them is found with no branch. */
enum { CHILDREN = 4, UPPER = 0, LOWER = 1 };

typedef struct {
    int64_t *key;
    int32_t *tap; /* each node's place in the ring of the window's keys */
    int32_t count, side;
} heap;

typedef struct {
    heap half[2];
    int32_t *node_of_tap; /* twice the node, plus its heap's side */
} window;

static void put(const window *w, const heap *h, int32_t node, int64_t key, int32_t tap) {
    h->key[node] = key;
    h->tap[node] = tap;
    w->node_of_tap[tap] = 2 * node + h->side;
}

/* Moves the ancestors that are greater than `key` down, and returns the node that is left free. */
static int32_t rise(const window *w, const heap *h, int32_t node, int64_t key) {
    for (int32_t parent; node > 0 && h->key[parent = (node - 1) / CHILDREN] > key; node = parent)
        put(w, h, node, h->key[parent], h->tap[parent]);
    return node;
}

static int32_t sink(const window *w, const heap *h, int32_t node, int64_t key) {
    for (int32_t first; (first = CHILDREN * node + 1) < h->count;) {
        const int64_t *child = h->key + first;
        const int32_t left = child[1] < child[0], right = 2 + (child[3] < child[2]);
        const int32_t least = first + left + ((right - left) & -(child[right] < child[left]));
        if (h->key[least] >= key) break;
        put(w, h, node, h->key[least], h->tap[least]);
        node = least;
    }
    return node;
}

static void replace(const window *w, int32_t tap, int64_t given) {
    const int32_t node = w->node_of_tap[tap] / 2, side = w->node_of_tap[tap] % 2;
    const heap *own = &w->half[side], *other = &w->half[!side];
    const int64_t key = given ^ -(int64_t)side, boundary = ~other->key[0];
    if (key < boundary) {
        put(w, own, rise(w, own, node, boundary), boundary, other->tap[0]);
        put(w, other, sink(w, other, 0, ~key), ~key, tap);
    } else if (key != own->key[node]) {
        put(w, own, (key < own->key[node] ? rise : sink)(w, own, node, key), key, tap);
    }
}

/* Each heap ends in greatest keys, which stand for the missing children of its last parent. */
static int64_t nodes_of(int64_t taps) { return taps + 2 * CHILDREN; }

int64_t fy_median_heaps_bytes(int64_t taps) {
    return nodes_of(taps) * (int64_t)(sizeof(int64_t) + 2 * sizeof(int32_t));
}

static window new_window(char *room, int32_t taps) {
    const int32_t upper = taps - taps / 2, gap = upper + CHILDREN;
    int64_t *key = (int64_t *)room;
    int32_t *tap = (int32_t *)(key + nodes_of(taps));
    const window w = {{{key, tap, upper, UPPER}, {key + gap, tap + gap, taps / 2, LOWER}},
                      tap + nodes_of(taps)};
    for (int64_t node = 0; node < nodes_of(taps); node++) key[node] = INT64_MAX;
    for (int32_t t = 0; t < taps; t++) put(&w, &w.half[t % 2], t / 2, INT64_MAX, t);
    return w;
}

void fy_slide_median_heaps(char *row, int64_t size, int64_t length, int64_t taps, char *room) {
    const window w = new_window(room, (int32_t)taps);
    int32_t *narrow = (int32_t *)row, tap = 0;
    int64_t *wide = (int64_t *)row;
    for (int64_t x = 1 - taps; x < length; x++, tap = tap + 1 < taps ? tap + 1 : 0) {
        replace(&w, tap, size == sizeof *wide ? wide[x + taps - 1] : narrow[x + taps - 1]);
        if (x < 0) continue;
        if (size == sizeof *wide)
            wide[x] = w.half[UPPER].key[0];
        else
            narrow[x] = (int32_t)w.half[UPPER].key[0];
    }
}

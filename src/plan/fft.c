#include "plan/fft.h"

/* A library batches over one axis. A pass with axes on both sides needs a call for each index of
 * the shorter side, and beyond this many it is quicker to transpose. */
enum { MOST_CALLS = 16 };

static bool does_work(const fy_fft_problem *problem, int axis) {
    return axis == problem->halved ||
           (problem->is_transformed[axis] && problem->size.dim[axis] > 1);
}

static void add_groups(fy_fft_plan *plan, const fy_fft_problem *problem, int begin, int end) {
    bool is_inverse = problem->kind == FERRY_FFT_INVERSE || problem->kind == FERRY_FFT_REAL_INVERSE;
    for (int at = begin; at < end; at++) {
        if (!does_work(problem, plan->order.axis[at])) continue;
        fy_fft_group *last = &plan->group[fy_max(plan->groups - 1, 0)];
        if (at > begin && last->first + last->count == at && last->count < FY_PASS_AXES)
            last->count++;
        else
            plan->group[plan->groups++] =
                (fy_fft_group){at, 1, is_inverse ? FERRY_FFT_INVERSE : FERRY_FFT_FORWARD};
    }
}

/* Whether the slowest axis is best left out of the early groups. */
static bool has_slabs(const fy_fft_problem *problem, const fy_order *order) {
    int rank = problem->size.rank;
    if (rank < 2 || problem->kind == FERRY_FFT_REAL_INVERSE) return false;
    int slowest = order->axis[rank - 1];
    if (slowest == problem->halved) return false;
    if (!does_work(problem, slowest)) return true;
    /* A pass of its own for this axis pays only if many planes can then be skipped. */
    return 8 * problem->given.dim[slowest] <= 7 * problem->size.dim[slowest];
}

static fy_fft_plan plan_in_order(const fy_fft_problem *problem, fy_order order) {
    fy_fft_plan plan = {.order = order};
    int rank = problem->size.rank, halved_at = 0;
    while (halved_at < rank && order.axis[halved_at] != problem->halved) halved_at++;
    if (problem->kind == FERRY_FFT_REAL_INVERSE) {
        add_groups(&plan, problem, 0, halved_at);
        add_groups(&plan, problem, halved_at + 1, rank);
        plan.group[plan.groups++] = (fy_fft_group){halved_at, 1, FERRY_FFT_REAL_INVERSE};
        return plan;
    }
    int end = rank - has_slabs(problem, &order);
    if (problem->kind == FERRY_FFT_REAL_FORWARD) {
        add_groups(&plan, problem, halved_at, end);
        plan.group[0].kind = FERRY_FFT_REAL_FORWARD;
    }
    add_groups(&plan, problem, 0, (int)fy_min(halved_at, end));
    plan.early = end < rank ? plan.groups : 0;
    add_groups(&plan, problem, end, rank);
    return plan;
}

static int64_t count_calls(const fy_fft_problem *problem, const fy_fft_plan *plan) {
    int64_t calls = 0;
    for (int g = 0; g < plan->groups; g++) {
        fy_fft_pass pass = fy_group_pass(problem, plan, g, &problem->spectrum);
        if (pass.inner == 1 || pass.outer == 1) continue;
        /* cuFFT needs real data to start on the boundary of a complex value. */
        bool is_odd = pass.inner % 2 && pass.n[0] % 2 && pass.n[pass.rank / 2] % 2 &&
                      pass.n[pass.rank - 1] % 2;
        if (pass.kind >= FERRY_FFT_REAL_FORWARD && is_odd) return INT64_MAX;
        calls += pass.outer;
    }
    return calls;
}

static fy_order sorted_by_class(const fy_order *order, const int *class_of, int rank) {
    fy_order sorted = {{0}};
    for (int wanted = 0, count = 0; count < rank; wanted++)
        for (int i = 0; i < rank; i++)
            if (class_of[order->axis[i]] == wanted) sorted.axis[count++] = order->axis[i];
    return sorted;
}

fy_fft_plan fy_plan_fft(const fy_fft_problem *problem, const ferry_view *dst) {
    int rank = dst->shape.rank, class_of[FERRY_MAX_RANK] = {0};
    fy_order order = fy_memory_order(dst);
    /* Axes of length 1 go first, where they neither part two groups nor pass for the slowest. */
    for (int a = 0; a < rank; a++) class_of[a] = dst->shape.dim[a] > 1;
    order = sorted_by_class(&order, class_of, rank);
    fy_fft_plan plan = plan_in_order(problem, order);
    int64_t calls = count_calls(problem, &plan);
    if (calls <= MOST_CALLS) return plan;

    for (int a = 0; a < rank; a++)
        class_of[a] = a == problem->halved ? 0 : does_work(problem, a) ? 1 : 2;
    fy_fft_plan transposed = plan_in_order(problem, sorted_by_class(&order, class_of, rank));
    return count_calls(problem, &transposed) < calls ? transposed : plan;
}

fy_fft_pass fy_group_pass(const fy_fft_problem *problem, const fy_fft_plan *plan, int group,
                          const ferry_shape *shape) {
    const fy_fft_group *axes = &plan->group[group];
    fy_fft_pass pass = {.inner = 1,
                        .outer = 1,
                        .kind = axes->kind,
                        .complex_type = problem->complex_type,
                        .rank = axes->count};
    for (int at = 0; at < shape->rank; at++) {
        int axis = plan->order.axis[at], from_last = axes->first + axes->count - 1 - at;
        if (at < axes->first)
            pass.inner *= shape->dim[axis];
        else if (from_last < 0)
            pass.outer *= shape->dim[axis];
        else
            pass.n[from_last] = problem->size.dim[axis];
    }
    return pass;
}

int64_t ferry_fft_fast_size(int64_t n) {
    const int64_t limit = (int64_t)1 << 62;
    if (n < 0 || n > limit) return 0;
    /* 128 bits, since the last product tried may be seven times the limit. */
    __extension__ typedef __int128 wide;
    wide best = limit;
    for (wide sevens = 1; sevens < best; sevens *= 7)
        for (wide fives = sevens; fives < best; fives *= 5)
            for (wide threes = fives; threes < best; threes *= 3) {
                wide size = threes;
                while (size < n) size *= 2;
                if (size < best) best = size;
            }
    return (int64_t)best;
}

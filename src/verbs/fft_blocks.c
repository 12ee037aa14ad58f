/* An FFT in passes. Each pass transforms some of the axes, which its blocks keep whole, and leaves
 * its result in dst for the next.
 *
 * An inverse real transform does its halved axis last, and until then dst has room for all but one
 * or two terms of that axis. So the terms between the constant one and the Nyquist one lie in dst
 * as pairs of reals, and those two ends in a temporary on the host. */
#include <math.h>
#include <stdio.h>

#include "blocks/copy.h"
#include "runtime/cache.h"
#include "runtime/stores.h"
#include "verbs/fft.h"

/* The parts of the halved axis that go through the earlier passes, each on its own. */
typedef enum { WHOLE, ENDS, PAIRS } part;

typedef struct {
    const fy_fft_request *request;
    const fy_fft_problem *problem;
    fy_block_call *call;
    ferry_view dst; /* cut to the source's length on the axes that are not transformed */
    int count, axis[FERRY_MAX_RANK]; /* the transformed axes, in the order of their passes */
    ferry_view ends;
    int64_t pairs;

    /* The pass in hand, which does the axes from `first` up to `end` of that list. */
    int first, end;
    part part;
    ferry_fft_options options;
} passes;

static bool is_real_inverse(const passes *p) { return p->problem->kind == FERRY_FFT_REAL_INVERSE; }

/* The last pass of several must put the halved axis together again. */
static bool joins_parts(const passes *p) {
    return is_real_inverse(p) && p->first > 0 && p->end == p->count;
}

/* Neighbours in dst's memory share a pass, so that its runs are long. */
static void list_axes(passes *p) {
    const fy_fft_problem *problem = p->problem;
    const fy_order order = fy_memory_order(&p->dst);
    const int rank = problem->size.rank;
    if (problem->kind == FERRY_FFT_REAL_FORWARD) p->axis[p->count++] = problem->halved;
    for (int i = 0; i < rank; i++) {
        const int a = order.axis[is_real_inverse(p) ? rank - 1 - i : i];
        if (problem->is_transformed[a] && a != problem->halved && problem->size.dim[a] > 1)
            p->axis[p->count++] = a;
    }
    if (is_real_inverse(p)) p->axis[p->count++] = problem->halved;
}

/* Until the ends have memory, any address will do that no other array has. */
static void divide_halved_axis(passes *p) {
    const int halved = p->problem->halved;
    const int64_t n = p->problem->size.dim[halved], given = p->problem->given.dim[halved];
    ferry_shape shape = p->dst.shape;
    shape.dim[halved] = n % 2 == 0 && given > n / 2 ? 2 : 1;
    const fy_order order = fy_memory_order(&p->dst);
    p->ends =
        fy_dense_view((char *)FY_MAX_BYTES, p->problem->complex_type, shape, &order, FERRY_HOST);
    p->pairs = given - shape.dim[halved];
}

static ferry_view with_last_axis(ferry_view view, int64_t length, int64_t stride) {
    view.stride[view.shape.rank] = stride;
    view.shape.dim[view.shape.rank++] = length;
    return view;
}

/* Axes that no pass has done yet still have the source's length. */
static ferry_view cut_to_given(const passes *p, ferry_view view, int done) {
    for (int i = done; i < p->count; i++)
        if (p->axis[i] != p->problem->halved)
            view.shape.dim[p->axis[i]] = p->problem->given.dim[p->axis[i]];
    return view;
}

/* The part in hand, after `done` of the axes. */
static ferry_view view_after(const passes *p, int done) {
    const int halved = p->problem->halved;
    ferry_view view =
        done == 0 ? *p->request->src : cut_to_given(p, p->part == ENDS ? p->ends : p->dst, done);
    if (p->part == ENDS && done == 0)
        fy_narrow(&view, halved, 0, p->ends.shape.dim[halved], p->problem->size.dim[halved] / 2);
    if (p->part != PAIRS) return view;
    const int64_t stride = view.stride[halved];
    fy_narrow(&view, halved, done == 0, p->pairs, done == 0 ? 1 : 2);
    return with_last_axis(view, done == 0 ? 1 : 2, stride);
}

/* A block of pairs is dense, with the pairs' own axis fastest. */
static ferry_view as_given_to_fft(const passes *p, ferry_view view) {
    if (p->part != PAIRS) return view;
    if (view.shape.dim[view.shape.rank - 1] == 2) view.dtype = p->problem->complex_type;
    fy_drop_axis(&view, view.shape.rank - 1);
    return view;
}

static ferry_view spectrum_like(const passes *p, const ferry_view *ends, char *memory,
                                ferry_place processor) {
    ferry_shape shape = ends->shape;
    shape.dim[p->problem->halved] += p->pairs;
    return fy_dense_view(memory, ends->dtype, shape, &p->call->job.order, processor);
}

static ferry_status join_and_transform(const passes *p, fy_workspace *space,
                                       const ferry_view *views) {
    const int halved = p->problem->halved;
    const ferry_view *reals = &views[1], *ends = &views[2];
    ferry_view spectrum = spectrum_like(p, ends, NULL, space->queue.place);
    char *memory = NULL;
    FY_TRY(fy_take_scratch(space, fy_view_bytes(&spectrum), &memory));
    spectrum.data = memory;
    ferry_view to = spectrum;
    fy_narrow(&to, halved, 0, ends->shape.dim[halved], p->pairs + 1);
    FY_TRY(fy_copy(space->queue, &to, ends));
    for (int is_imaginary = 0; is_imaginary < 2 && p->pairs > 0; is_imaginary++) {
        ferry_view from = *reals;
        fy_narrow(&from, halved, is_imaginary, p->pairs, 2);
        to = spectrum;
        fy_narrow(&to, halved, 1, p->pairs, 1);
        to.dtype = reals->dtype;
        to.data = (char *)to.data + is_imaginary * fy_size(to.dtype);
        FY_TRY(fy_copy(space->queue, &to, &from));
    }
    return fy_fft(space->queue, &views[0], &spectrum, &p->options);
}

static ferry_status transform_block(fy_queue queue, const ferry_view *views, const fy_region *block,
                                    void *context) {
    const passes *p = context;
    if (joins_parts(p)) {
        fy_workspace space;
        FY_TRY(fy_open_workspace(&space, queue, queue.place, NULL, 0));
        return fy_close_workspace(&space, join_and_transform(p, &space, views));
    }
    const ferry_view dst = as_given_to_fft(p, views[0]), src = as_given_to_fft(p, views[1]);
    return fy_fft(queue, &dst, &src, &p->options);
}

static void choose_options(passes *p) {
    const fy_fft_problem *problem = p->problem;
    ferry_fft_options *options = &p->options;
    *options = (ferry_fft_options){.kind = fy_is_inverse_fft(problem->kind) ? FERRY_FFT_INVERSE
                                                                            : FERRY_FFT_FORWARD,
                                   .norm = p->request->norm};
    for (int i = p->first; i < p->end; i++)
        if (p->axis[i] == problem->halved)
            options->kind = problem->kind;
        else
            options->axes[options->naxes++] = p->axis[i];
    if (!fy_is_real_fft(options->kind)) return;
    options->axes[options->naxes++] = problem->halved;
    options->real_length = problem->size.dim[problem->halved];
}

static void define_job(passes *p) {
    choose_options(p);
    const ferry_view dst = view_after(p, p->end);
    fy_block_job *job = fy_new_job(p->call, &dst);
    job->view[job->arrays++] = view_after(p, p->first);
    if (joins_parts(p)) {
        job->view[1].shape.dim[p->problem->halved] = 2 * p->pairs;
        job->view[job->arrays++] = cut_to_given(p, p->ends, p->first);
    }
    int64_t longest = 1;
    for (int i = p->first; i < p->end; i++) {
        job->is_whole[p->axis[i]] = true;
        longest = fy_max(longest, dst.shape.dim[p->axis[i]]);
    }
    if (p->part == PAIRS) {
        const int last = dst.shape.rank - 1;
        const fy_order order = fy_memory_order(&p->dst);
        job->is_whole[job->order.axis[0] = last] = true;
        for (int i = 0; i < last; i++) job->order.axis[i + 1] = order.axis[i];
    }
    for (int i = 0; i < job->arrays && p->part != PAIRS; i++)
        job->unbuffered |= (uint64_t)fy_is_within_reach(&job->view[i], p->request->processor) << i;
    job->stage = transform_block;
    job->context = p;
    fy_bound_for_progress(p->call, longest);
}

/* The scratch of the largest block, and the elements of its largest array. */
static int64_t scratch_of_block(const passes *p, int64_t *elements) {
    const fy_block_call *call = p->call;
    const ferry_place processor = p->request->processor;
    const fy_region block = fy_largest_block(&call->plan.grid);
    ferry_view views[3] = {0};
    for (int i = 0; i < call->job.arrays; i++) {
        views[i] = fy_block_view(call, i, &block, (char *)(FY_MAX_BYTES * (2 + i)), processor);
        *elements = fy_max(*elements, fy_count(&views[i].shape));
    }
    const ferry_view dst = as_given_to_fft(p, views[0]);
    const ferry_view src = joins_parts(p)
                               ? spectrum_like(p, &views[2], (char *)(FY_MAX_BYTES * 8), processor)
                               : as_given_to_fft(p, views[1]);
    return fy_fft_scratch_bytes(processor, &dst, &src, &p->options) +
           (joins_parts(p) ? fy_view_bytes(&src) : 0);
}

/* Scratch depends on a block's shape, so the blocks are planned until they leave room for theirs.
 */
static ferry_status plan_job(passes *p) {
    fy_block_call *call = p->call;
    define_job(p);
    for (;;) {
        FY_TRY(fy_plan_job(call));
        int64_t elements = 1, spare = call->plan.work_bytes - scratch_of_block(p, &elements);
        FY_TRY(fy_agree(call->team, FERRY_OK, (uint64_t)elements << 8, &spare, 1));
        if (spare >= 0) return FERRY_OK;
        call->job.work_bytes = 1.05 * (double)(call->plan.work_bytes - spare) / (double)elements;
    }
}

/* Plans the pass, and runs it if it has a share of the work. The ends go first, since dst may
 * overlap the source. */
static ferry_status do_pass(passes *p, int first, int end, double share, double *cost) {
    const bool is_divided = is_real_inverse(p) && end < p->count;
    p->first = first;
    p->end = end;
    *cost = 0;
    for (p->part = is_divided ? ENDS : WHOLE;; p->part = PAIRS) {
        FY_TRY(plan_job(p));
        *cost += p->call->plan.cost;
        if (share > 0) FY_TRY(fy_run_job(p->call, p->part == ENDS ? 0 : share));
        if (p->part != ENDS || p->pairs == 0) return FERRY_OK;
    }
}

/* Sets where each pass ends, by where it starts, to the grouping that costs least. The ends of the
 * halved axis take memory from every pass of several. */
static ferry_status choose_passes(passes *p, int *end_of) {
    double least[FERRY_MAX_RANK + 1] = {0}, cost = 0;
    fy_failure failure = {.status = FERRY_OK};
    const int64_t ends_bytes = is_real_inverse(p) ? fy_view_bytes(&p->ends) : 0;
    const bool can_divide = !is_real_inverse(p) || p->dst.shape.rank < FERRY_MAX_RANK;
    for (int first = p->count - 1; first >= 0; first--) {
        least[first] = INFINITY;
        for (int end = first + 1; end <= p->count; end++) {
            const bool is_only = first == 0 && end == p->count;
            if (!is_only && !can_divide) continue;
            p->call->memory.host_bytes -= is_only ? 0 : ends_bytes;
            const ferry_status status = do_pass(p, first, end, 0, &cost);
            p->call->memory.host_bytes += is_only ? 0 : ends_bytes;
            if (status != FERRY_OK && status != FERRY_NO_MEMORY) return status;
            fy_record_failure(&failure, status);
            if (status != FERRY_OK || cost + least[end] >= least[first]) continue;
            least[first] = cost + least[end];
            end_of[first] = end;
        }
    }
    return least[0] < INFINITY ? FERRY_OK : fy_report_failure(&failure);
}

static void describe_pass(const passes *p, size_t *used) {
    const fy_fft_request *r = p->request;
    ferry_shape axes = {p->options.naxes, {0}};
    for (int i = 0; i < axes.rank; i++) axes.dim[i] = p->options.axes[i];
    if (*used < r->size)
        *used += (size_t)snprintf(r->text + *used, r->size - *used, "%saxes %s in ",
                                  *used ? "; " : "", fy_shape_text(&axes).text);
    if (*used < r->size)
        *used += (size_t)fy_describe_blocks(&p->call->plan, &p->call->memory, r->text + *used,
                                            r->size - *used);
}

static ferry_status do_passes(passes *p, const int *end_of) {
    int count = 0;
    for (int first = 0; first < p->count; first = end_of[first]) count++;
    const int64_t ends_bytes = is_real_inverse(p) && count > 1 ? fy_view_bytes(&p->ends) : 0;
    fy_segment *ends = NULL;
    if (ends_bytes && !p->request->text) {
        FY_TRY(fy_take_working_segment(FERRY_HOST, ends_bytes, &ends));
        p->ends.data = ends->memory;
    }
    p->call->memory.host_bytes -= ends_bytes;
    ferry_status status = FERRY_OK;
    size_t used = 0;
    for (int first = 0; first < p->count && status == FERRY_OK; first = end_of[first]) {
        status = do_pass(p, first, end_of[first], p->request->text ? 0 : 1.0 / count, &(double){0});
        if (status == FERRY_OK && p->request->text) describe_pass(p, &used);
    }
    if (ends) fy_return_segment(ends);
    return status;
}

static ferry_status transform(passes *p, bool *is_done) {
    const fy_fft_request *r = p->request;
    p->dst = *r->dst;
    for (int a = 0; a < p->dst.shape.rank; a++)
        if (!p->problem->is_transformed[a]) p->dst.shape.dim[a] = r->src->shape.dim[a];
    if (fy_count(&r->src->shape) > 0) list_axes(p);
    if (p->count == 0) {
        *is_done = r->is_needed && !r->text;
        return *is_done ? fy_pad_blocks(p->call, r->dst, r->src,
                                        &(fy_border){.inside = r->src->shape}, 1)
                        : FERRY_OK;
    }
    if (is_real_inverse(p)) divide_halved_axis(p);
    int end_of[FERRY_MAX_RANK] = {0};
    const ferry_status status = choose_passes(p, end_of);
    /* The plan in hand is that of a single pass. */
    *is_done =
        r->is_needed || (status == FERRY_OK && (end_of[0] < p->count || p->call->plan.blocks > 1));
    if (!*is_done) return FERRY_OK;
    FY_TRY(status);
    FY_TRY(do_passes(p, end_of));
    return r->text
               ? FERRY_OK
               : fy_pad_blocks(p->call, r->dst, &p->dst, &(fy_border){.inside = p->dst.shape}, 0);
}

ferry_status fy_fft_in_blocks(const fy_fft_request *request, fy_queue queue, bool *is_done) {
    *is_done = true;
    passes p = {.request = request, .problem = request->problem};
    FY_TRY(fy_begin_blocks(&p.call, queue, &(fy_processors){1, {request->processor}},
                           fy_is_shared(request->dst) && !request->text));
    return fy_end_blocks(p.call, transform(&p, is_done));
}

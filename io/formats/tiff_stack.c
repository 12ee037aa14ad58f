/* A plain page is read as any extent is. The others are decoded, with a handle of libtiff's for
 * each thread that is at work. */
#include "tiff_stack.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tiff_decode.h"

/* A task takes short strips together, up to this much. */
enum { BAND_BYTES = 256 << 10 };

typedef struct decoder {
    tiff_decoder own;
    const tiff_member *member;
    int descriptor;
    int64_t directory;
    struct decoder *next;
} decoder;

typedef struct {
    const tiff_member *members;
    ferry_shape shape;
    tiff_axes axes;
    int64_t pages_in_member;
    int64_t strile_bytes; /* of the largest that is decoded */
    pthread_mutex_t lock; /* guards the idle decoders */
    decoder *idle;
} stack;

ferry_status tiff_fill_member(tiff_member *member, const tiff_series *series,
                              const io_source *source) {
    member->status = source->status;
    member->status.st_size = source->size;
    member->is_swapped = *source->head == (IO_IS_BIG_ENDIAN ? 'I' : 'M');
    member->count = series->count;
    member->pages = malloc((size_t)series->count * sizeof *member->pages);
    if (!member->pages) return IO_NO_MEMORY(source->name);
    memcpy(member->pages, series->pages, (size_t)series->count * sizeof *member->pages);
    return FERRY_OK;
}

void tiff_free_member(tiff_member *member) {
    free(member->path);
    free(member->pages);
}

static ferry_status open_member(const tiff_member *member, int *descriptor) {
    *descriptor =
        member->descriptor >= 0 ? member->descriptor : open(member->path, O_RDONLY | O_CLOEXEC);
    return *descriptor < 0 ? IO_SYSTEM_FAIL("cannot open %s", member->path) : FERRY_OK;
}

static void close_member(const tiff_member *member, int descriptor) {
    if (descriptor >= 0 && descriptor != member->descriptor) close(descriptor);
}

static void free_decoder(decoder *d) {
    tiff_close(&d->own.handle);
    close_member(d->member, d->descriptor);
    free(d->own.packed);
    free(d);
}

/* One that is already at the page, or else any. It may be null. */
static decoder *take_idle(stack *s, const tiff_member *member, int64_t directory) {
    pthread_mutex_lock(&s->lock);
    decoder **link = &s->idle;
    while (*link && (*link)->next && ((*link)->member != member || (*link)->directory != directory))
        link = &(*link)->next;
    decoder *d = *link;
    if (d) *link = d->next;
    pthread_mutex_unlock(&s->lock);
    return d;
}

static ferry_status find_decoder(stack *s, decoder **found, const tiff_member *member,
                                 const tiff_page *page) {
    decoder *d = take_idle(s, member, page->directory);
    if (d && d->member != member) {
        free_decoder(d);
        d = NULL;
    }
    if (!(*found = d)) {
        if (!(*found = d = calloc(1, sizeof *d))) return IO_NO_MEMORY(member->path);
        d->member = member;
        IO_TRY(open_member(member, &d->descriptor));
        IO_TRY(tiff_open(&d->own.handle, d->descriptor, member->status.st_size, member->path));
    }
    if (d->directory == page->directory) return FERRY_OK;
    tiff_page now;
    IO_TRY(tiff_go_to(&d->own.handle, d->directory = page->directory));
    IO_TRY(tiff_describe_page(&d->own.handle, &now));
    if (tiff_is_same_form(&now.form, &page->form) && now.strile.row_bytes == page->strile.row_bytes)
        return FERRY_OK;
    return IO_CHANGED(member->path);
}

/* A part within its page: its rows, columns and samples. */
typedef struct {
    ferry_view view;
    int64_t origin[3];
} patch;

static ferry_status read_strile(const stack *s, decoder *d, const tiff_page *page, const patch *p,
                                const int64_t corner[3], char *scratch) {
    const tiff_strile *strile = &page->strile;
    const int64_t rows =
        strile->is_tile ? strile->rows : io_min(strile->rows, page->form.height - corner[0]);
    const ferry_shape shape =
        FERRY_SHAPE(rows, strile->columns, page->form.is_planar ? 1 : page->form.samples);
    ferry_view dst = p->view, src = p->view;
    src.data = scratch;
    io_dense_strides(src.stride, src.dtype, shape, FERRY_ROW_MAJOR);
    for (int a = 0; a < 3; a++) {
        const int64_t first = io_max(corner[a], p->origin[a]);
        dst.shape.dim[a] = src.shape.dim[a] =
            io_min(corner[a] + shape.dim[a], p->origin[a] + p->view.shape.dim[a]) - first;
        dst.data = (char *)dst.data + (first - p->origin[a]) * dst.stride[a];
        src.data = (char *)src.data + (first - corner[a]) * src.stride[a];
    }
    if (strile->bits != 8 * io_size(src.dtype)) {
        IO_TRY(tiff_decode(&d->own, page, corner, scratch + s->strile_bytes, rows));
        tiff_unpack_bits(scratch, (const uint8_t *)scratch + s->strile_bytes, page, rows);
        return ferry_copy(dst, src, NULL);
    }
    const bool is_whole = io_bytes_of(dst.dtype, dst.shape) == tiff_strile_bytes(page) &&
                          io_has_strides(&dst, src.stride);
    IO_TRY(tiff_decode(&d->own, page, corner, is_whole ? dst.data : scratch, rows));
    return is_whole ? FERRY_OK : ferry_copy(dst, src, NULL);
}

static ferry_status decode_patch(stack *s, const tiff_member *member, const tiff_page *page,
                                 const patch *p, char *scratch) {
    decoder *d = NULL;
    ferry_status status = find_decoder(s, &d, member, page);
    const int64_t *first = p->origin, *n = p->view.shape.dim, rows = page->strile.rows,
                  columns = page->strile.columns;
    for (int64_t y = first[0] - first[0] % rows; y < first[0] + n[0] && status == FERRY_OK;
         y += rows)
        for (int64_t x = first[1] - first[1] % columns; x < first[1] + n[1] && status == FERRY_OK;
             x += columns)
            status = read_strile(s, d, page, p,
                                 (int64_t[]){y, x, page->form.is_planar ? first[2] : 0}, scratch);
    if (status == FERRY_OK)
        status = io_check_unchanged(d->descriptor, &member->status, member->path);
    if (status != FERRY_OK) {
        if (d) free_decoder(d);
        return status;
    }
    pthread_mutex_lock(&s->lock);
    d->next = s->idle;
    s->idle = d;
    pthread_mutex_unlock(&s->lock);
    return FERRY_OK;
}

static ferry_status read_plain_patch(const tiff_member *member, const tiff_form *form,
                                     int64_t offset, const patch *p, char *scratch) {
    const int64_t size = io_size(form->dtype),
                  pixel = form->is_planar ? size : size * form->samples;
    const io_extent extent = {
        form->dtype,
        offset,
        {form->width * pixel, pixel, form->is_planar ? form->height * form->width * size : size},
        .is_swapped = member->is_swapped};
    int descriptor = -1;
    IO_TRY(open_member(member, &descriptor));
    const io_part part = {p->view, {p->origin[0], p->origin[1], p->origin[2]}, scratch};
    ferry_status status = io_read_extent(descriptor, member->path, &extent, &part);
    if (status == FERRY_OK && member->descriptor < 0)
        status = io_check_unchanged(descriptor, &member->status, member->path);
    close_member(member, descriptor);
    return status;
}

static ferry_status read_part(void *state, const io_part *part) {
    stack *s = state;
    const int own[] = {s->axes.row, s->axes.column, s->axes.sample};
    patch p = {.view = {part->view.data, FERRY_SHAPE(1, 1, 1), .dtype = part->view.dtype,
                        .place = FERRY_HOST}};
    int64_t number = 0;
    for (int a = 0; a < s->shape.rank; a++) {
        const int i = a == own[0] ? 0 : a == own[1] ? 1 : 2;
        if (a != own[i]) {
            number = number * s->shape.dim[a] + part->origin[a];
            continue;
        }
        p.origin[i] = part->origin[a];
        p.view.shape.dim[i] = part->view.shape.dim[a];
        p.view.stride[i] = part->view.stride[a];
    }
    const tiff_member *member = &s->members[number / s->pages_in_member];
    number %= s->pages_in_member;
    const tiff_page *page = &member->pages[number < member->count ? number : 0];
    if (!page->values) return decode_patch(s, member, page, &p, part->scratch);
    const int64_t passed = number < member->count ? 0 : number * tiff_page_bytes(&page->form);
    return read_plain_patch(member, &page->form, page->values + passed, &p, part->scratch);
}

static void close_stack(void *state) {
    stack *s = state;
    for (decoder *d; (d = s->idle); free_decoder(d)) s->idle = d->next;
    free(s);
}

/* Pages need not all be cut alike, so the first that is decoded only sets the size of a task. */
static void cut_tasks(io_access *access, stack *s, const tiff_page *page) {
    const tiff_strile *strile = &page->strile;
    const int64_t rows =
        strile->rows * (strile->is_tile ? 1 : io_max(BAND_BYTES / tiff_strile_bytes(page), 1));
    if (s->axes.row >= 0) access->cell[s->axes.row] = rows;
    if (s->axes.column >= 0) access->cell[s->axes.column] = strile->columns;
    access->keeps_cells = true;
    access->scratch_bytes = rows * (tiff_strile_bytes(page) / strile->rows);
}

ferry_status tiff_access_stack(io_access *access, const ferry_array_info *info,
                               const tiff_member *members, int64_t count) {
    stack *s = malloc(sizeof *s);
    if (!s) return IO_NO_MEMORY(members->path);
    *s = (stack){members, info->shape, .lock = PTHREAD_MUTEX_INITIALIZER};
    *access = (io_access){.read = read_part, .close = close_stack, .state = s};
    const tiff_form *form = &members->pages->form;
    tiff_find_axes(&s->axes, &info->shape, form);
    s->pages_in_member = s->axes.pages / count;
    for (int a = 0; a < info->shape.rank; a++)
        access->cell[a] =
            a != s->axes.row && a != s->axes.column && (a != s->axes.sample || form->is_planar);
    bool has_packed_bits = false;
    for (const tiff_member *member = members; member < members + count; member++)
        for (const tiff_page *page = member->pages; page < member->pages + member->count; page++) {
            if (page->values) continue;
            if (!access->keeps_cells) cut_tasks(access, s, page);
            s->strile_bytes = io_max(s->strile_bytes, tiff_strile_bytes(page));
            has_packed_bits |= page->strile.bits != 8 * io_size(form->dtype);
        }
    access->scratch_bytes = io_max(access->scratch_bytes, s->strile_bytes * (1 + has_packed_bits));
    return FERRY_OK;
}

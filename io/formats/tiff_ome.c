/* OME-TIFF: XML that says which page holds each plane of each image. Planes that lie in other files
 * are never looked for. */
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "tiff_series.h"

#define AXES "ZCT"

typedef struct {
    int64_t page, first[3], planes;
} stretch;

typedef struct {
    tiff_contents *contents;
    tiff_taker *taker;
    ferry_status status;
    io_words own_id, id; /* this file's UUID, and that of the stretch that is being read */

    /* The image that is being read. */
    bool is_in_image, is_in_id, has_stretches, is_elsewhere;
    int order[3]; /* of AXES, from the slowest */
    int64_t length[3], next_page;
    double spacing[3];
    io_words units[3];
    stretch stretch;
    int64_t *page_of_plane; /* from 1, with room for one for each of the file's pages */
} reader;

static const char *local_name(const char *name) {
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

static const char *attribute(const char **pairs, const char *usual, const char *format, char axis) {
    char name[32];
    IO_PRINT(name, format, axis);
    for (; *pairs; pairs += 2)
        if (strcmp(pairs[0], name) == 0) return pairs[1];
    return usual;
}

static int64_t count_of(const char *text) {
    return io_min(io_max(strtoll(text, NULL, 10), 0), INT32_MAX);
}

static void begin_image(reader *r, const char **pairs) {
    const char *order = attribute(pairs, "", "DimensionOrder", 0);
    r->is_in_image = strlen(order) == 5 && strncmp(order, "XY", 2) == 0 && strchr(order, 'Z') &&
                     strchr(order, 'C') && strchr(order, 'T');
    r->has_stretches = r->is_elsewhere = false;
    memset(r->page_of_plane, 0, (size_t)r->contents->count * sizeof *r->page_of_plane);
    for (int i = 0; i < 3 && r->is_in_image; i++) {
        r->order[i] = (int)(strchr(AXES, order[4 - i]) - AXES);
        r->length[i] = io_max(count_of(attribute(pairs, "1", "Size%c", AXES[i])), 1);
        r->spacing[i] = io_parse_real(attribute(pairs, "0", "PhysicalSize%c", "XYZ"[i]), NULL);
        IO_PRINT(r->units[i].text, "%s", attribute(pairs, "um", "PhysicalSize%cUnit", "XYZ"[i]));
    }
    r->stretch = (stretch){.page = r->next_page, .planes = INT32_MAX};
}

static void XMLCALL begin_element(void *user, const char *name, const char **pairs) {
    reader *r = user;
    name = local_name(name);
    if (strcmp(name, "OME") == 0) IO_PRINT(r->own_id.text, "%s", attribute(pairs, "", "UUID", 0));
    if (strcmp(name, "Pixels") == 0) begin_image(r, pairs);
    r->is_in_id = strcmp(name, "UUID") == 0;
    if (strcmp(name, "TiffData") != 0) return;
    const char *page = attribute(pairs, NULL, "IFD", 0),
               *planes = attribute(pairs, page ? "1" : NULL, "PlaneCount", 0);
    r->stretch = (stretch){.page = page ? count_of(page) : 0,
                           .planes = planes && count_of(planes) ? count_of(planes) : INT32_MAX};
    for (int i = 0; i < 3; i++)
        r->stretch.first[i] = count_of(attribute(pairs, "0", "First%c", AXES[i]));
    *r->id.text = '\0';
}

static void XMLCALL take_text(void *user, const char *text, int length) {
    reader *r = user;
    for (int i = 0; i < length && r->is_in_id; i++)
        if (text[i] > ' ') IO_APPEND(r->id.text, "%c", text[i]);
}

/* The channels include the samples of a pixel, which a page has together. */
static ferry_shape planes_of(const reader *r, const tiff_page *page) {
    ferry_shape shape = {.rank = 3};
    for (int i = 0; i < 3; i++)
        shape.dim[i] =
            io_max(r->length[r->order[i]] / (AXES[r->order[i]] == 'C' ? page->form.samples : 1), 1);
    return shape;
}

static void end_stretch(reader *r) {
    const int64_t pages = r->contents->count;
    const stretch *s = &r->stretch;
    r->has_stretches = true;
    if (*r->id.text && *r->own_id.text && strcmp(r->id.text, r->own_id.text) != 0)
        r->is_elsewhere = true;
    if (r->is_elsewhere || s->page >= pages) return;
    const ferry_shape shape = planes_of(r, &r->contents->pages[s->page]);
    int64_t plane = 0;
    for (int i = 0; i < 3; i++)
        plane = io_min(plane * shape.dim[i] + s->first[r->order[i]], INT32_MAX);
    for (int64_t i = 0; i < s->planes && plane + i < pages && s->page + i < pages; i++)
        r->page_of_plane[plane + i] = s->page + i + 1;
}

/* Gives how many of the first planes have a page like the first one's. */
static int64_t gather_pages(const reader *r, tiff_page *pages, int64_t most) {
    int64_t count = 0;
    for (; count < most && r->page_of_plane[count]; count++) {
        pages[count] = r->contents->pages[r->page_of_plane[count] - 1];
        if (!tiff_is_same_form(&pages[count].form, &pages->form)) break;
    }
    return count;
}

static ferry_status end_image(reader *r) {
    const tiff_contents *contents = r->contents;
    if (!r->has_stretches) end_stretch(r);
    if (r->is_elsewhere) return FERRY_OK;
    const ferry_shape shape = planes_of(r, &contents->pages[io_max(*r->page_of_plane - 1, 0)]);
    const int64_t planes = io_bytes_of(FERRY_U8, shape),
                  most = io_min(io_max(planes, 1), contents->count);
    tiff_page *pages = malloc((size_t)most * sizeof *pages);
    if (!pages) return IO_NO_MEMORY(contents->handle.name);
    tiff_series series = {.pages = pages, .count = gather_pages(r, pages, most)};
    ferry_status status = FERRY_OK;
    r->next_page += series.count;
    if (series.count == planes) {
        const int z = r->order[0] == 0 ? 0 : r->order[1] == 0 ? 1 : 2;
        tiff_set_spacing(&series, tiff_shape_series(&series, shape, z), r->spacing,
                         (const char *[]){r->units[0].text, r->units[1].text, r->units[2].text});
        series.info.is_swapped =
            io_size(series.info.dtype) > 1 && TIFFIsByteSwapped(contents->handle.tiff);
        status = tiff_take(r->taker, &series);
    } else if (contents->count > 1) { /* one page may have been taken out of a stack */
        status = IO_FAIL("%s is cut short or damaged: it has %" PRId64
                         " of the %s planes that it describes",
                         contents->handle.name, series.count, io_shape_words(shape).text);
    }
    free(pages);
    return status;
}

static void XMLCALL end_element(void *user, const char *name) {
    reader *r = user;
    r->is_in_id = false;
    if (!r->is_in_image || r->status != FERRY_OK) return;
    if (strcmp(local_name(name), "TiffData") == 0) end_stretch(r);
    if (strcmp(local_name(name), "Pixels") != 0) return;
    r->status = end_image(r);
    r->is_in_image = false;
}

ferry_status tiff_list_ome(tiff_contents *contents, const char *xml, tiff_taker *taker) {
    reader r = {contents, taker, .page_of_plane = calloc((size_t)contents->count, sizeof(int64_t))};
    XML_Parser parser = r.page_of_plane ? XML_ParserCreate(NULL) : NULL;
    if (!parser) {
        free(r.page_of_plane);
        return IO_NO_MEMORY(contents->handle.name);
    }
    XML_SetUserData(parser, &r);
    XML_SetElementHandler(parser, begin_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    const bool is_sound =
        XML_Parse(parser, xml, (int)io_min((int64_t)strlen(xml), INT32_MAX), true) == XML_STATUS_OK;
    if (!is_sound && r.status == FERRY_OK && *xml == '<')
        r.status = IO_FAIL("%s has damaged OME-XML: %s", contents->handle.name,
                           XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    free(r.page_of_plane);
    return r.status;
}

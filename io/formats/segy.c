/* SEG-Y, as segyio gives it: a cube of lines in the file's own order, or else its traces. */
#include <segyio/segy.h>
#include <stdlib.h>

#include "format.h"

enum { HEADERS_BYTES = SEGY_TEXT_HEADER_SIZE + SEGY_BINARY_HEADER_SIZE };

typedef struct {
    segy_file *file;
    long first;
    int sample_bytes, traces;
    bool is_big_endian;
} survey;

/* The standard counts a field's bytes from 1. */
static int field_of(const unsigned char *header, int field, bool is_big_endian) {
    return (int)io_load(header + field - 1, 2, is_big_endian);
}

static void from_ibm(void *data, int64_t count) {
    segy_to_native(SEGY_IBM_FLOAT_4_BYTE, count, data);
}

/* Each line's number stands in its first trace and its last, or the traces are no cube. */
static bool has_even_lines(const survey *s, int field, int lines) {
    const int each = s->traces / lines;
    int32_t previous = 0;
    for (int line = 0; line < lines; line++) {
        int32_t numbers[2] = {0};
        for (int end = 0; end < 2; end++) {
            char header[SEGY_TRACE_HEADER_SIZE];
            if (segy_traceheader(s->file, line * each + end * (each - 1), header, s->first,
                                 s->sample_bytes) ||
                segy_get_field(header, field, &numbers[end]))
                return false;
        }
        if (numbers[0] != numbers[1] || (line > 0 && numbers[0] == previous)) return false;
        previous = numbers[0];
    }
    return true;
}

/* The axes before the samples. */
static ferry_shape find_geometry(const survey *s) {
    enum { IN = SEGY_TR_INLINE, CROSS = SEGY_TR_CROSSLINE };
    int sorting = 0, offsets = 0, lines[2] = {0};
    const long first = s->first;
    const bool is_sorted =
        s->traces > 1 &&
        !segy_sorting(s->file, IN, CROSS, SEGY_TR_OFFSET, &sorting, first, s->sample_bytes) &&
        sorting != SEGY_UNKNOWN_SORTING &&
        !segy_offsets(s->file, IN, CROSS, s->traces, &offsets, first, s->sample_bytes) &&
        offsets < s->traces &&
        !segy_lines_count(s->file, IN, CROSS, sorting, offsets, &lines[0], &lines[1], first,
                          s->sample_bytes);
    const bool is_crossed = sorting == SEGY_CROSSLINE_SORTING;
    const int slow = lines[is_crossed], fast = lines[!is_crossed];
    if (!is_sorted || (double)slow * fast * offsets != s->traces ||
        !has_even_lines(s, is_crossed ? CROSS : IN, slow))
        return FERRY_SHAPE(s->traces);
    return offsets > 1 ? FERRY_SHAPE(slow, fast, offsets) : FERRY_SHAPE(slow, fast);
}

static ferry_status describe_traces(const io_file *file, survey *s, io_array *array, int samples) {
    ferry_array_info *info = &array->info;
    s->sample_bytes = samples * (int)io_size(info->dtype);
    const int64_t bytes = file->source->size - s->first,
                  each = SEGY_TRACE_HEADER_SIZE + s->sample_bytes;
    if (samples == 0 || bytes % each != 0 || bytes / each > INT32_MAX)
        return IO_FAIL("%s is cut short, or its traces differ in length: %" PRId64
                       " bytes are not whole traces of %d samples",
                       file->path, bytes, samples);
    s->traces = (int)(bytes / each);
    if (!(s->file = segy_open(io_descriptor_path(file->source->descriptor).text, "rb")))
        return IO_SYSTEM_FAIL("cannot open %s", file->path);
    segy_set_format(s->file, SEGY_IBM_FLOAT_4_BYTE | (s->is_big_endian ? SEGY_MSB : SEGY_LSB));
    info->shape = find_geometry(s);
    segy_close(s->file);
    int64_t stride = each;
    for (int a = info->shape.rank - 1; a >= 0; stride *= info->shape.dim[a--])
        array->extent.stride[a] = stride;
    array->extent.stride[info->shape.rank] = io_size(info->dtype);
    info->shape.dim[info->shape.rank++] = samples;
    return FERRY_OK;
}

ferry_status io_list_segy(io_file *file, const io_listing *listing) {
    static const ferry_dtype formats[] = {
        [1] = FERRY_F32, FERRY_I32, FERRY_I16, [5] = FERRY_F32, FERRY_F64,      [8] = FERRY_I8,
        FERRY_I64,       FERRY_U32, FERRY_U16, FERRY_U64,       [16] = FERRY_U8};
    IO_TRY(io_spool(file->source));
    IO_TRY(io_require(file->source, HEADERS_BYTES));
    const unsigned char *head = file->source->head;
    survey s = {.is_big_endian = head[SEGY_BIN_FORMAT - 1] == 0};
    const int format = field_of(head, SEGY_BIN_FORMAT, s.is_big_endian);
    const int extended = (int16_t)field_of(head, SEGY_BIN_EXT_HEADERS, s.is_big_endian);
    if (format >= IO_COUNT(formats) || !formats[format] || extended < 0)
        return IO_FAIL("%s is damaged, or is SEG-Y that Ferry does not read: sample format %d, "
                       "with %d extended headers",
                       file->path, format, extended);
    s.first = HEADERS_BYTES + extended * SEGY_TEXT_HEADER_SIZE;
    unsigned char trace[SEGY_TRACE_HEADER_SIZE];
    IO_TRY(io_read(file->source, trace, sizeof trace, s.first));
    int samples = field_of(head, SEGY_BIN_SAMPLES, s.is_big_endian);
    int microseconds = field_of(head, SEGY_BIN_INTERVAL, s.is_big_endian);
    if (!samples) samples = field_of(trace, SEGY_TR_SAMPLE_COUNT, s.is_big_endian);
    if (!microseconds) microseconds = field_of(trace, SEGY_TR_SAMPLE_INTER, s.is_big_endian);

    io_array array = {.info = {.dtype = formats[format], .order = FERRY_ROW_MAJOR}};
    array.info.is_swapped = s.is_big_endian != IO_IS_BIG_ENDIAN && io_size(formats[format]) > 1;
    const bool is_ibm = format == SEGY_IBM_FLOAT_4_BYTE; /* which segyio takes big-endian */
    array.extent = (io_extent){.dtype = formats[format],
                               .offset = s.first + SEGY_TRACE_HEADER_SIZE,
                               .is_swapped = is_ibm ? !s.is_big_endian : array.info.is_swapped,
                               .decode = is_ibm ? from_ibm : NULL};
    IO_TRY(describe_traces(file, &s, &array, samples));
    io_set_spacing(&array.info, array.info.shape.rank - 1, microseconds / 1e3, "ms");
    return listing->take(&array, listing->user);
}

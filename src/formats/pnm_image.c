/* Netpbm's PBM, PGM and PPM: "P" and a digit, the width, the height and, except in PBM, the value of white.
 * P1 to P3 then have decimal samples, and P4 to P6 have raw ones. */
#include "formats/bitmap.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/compression.h"

#define SPACES " \t\n\v\f\r"

typedef struct {
    FILE *stream;
    bool plain, bilevel;
    size_t maxval;
    bool drops_returns; /* each CR before a byte 10 is no sample */
} source;

static bool is_space(int character) {
    return character > 0 && strchr(SPACES, character);
}

static bool is_digit(int character) {
    return character >= '0' && character <= '9';
}

/* A comment counts as the line end that closes it. */
static int take(FILE *stream) {
    int next = getc_unlocked(stream);
    for (const bool comment = next == '#'; comment && next != '\n' && next != '\r' && next != EOF;)
        next = getc_unlocked(stream);
    return next;
}

static int take_after_spaces(FILE *stream) {
    int next;
    while (is_space(next = take(stream)))
        continue;
    return next;
}

/* Also takes the one space that follows the number. */
static bool read_number(FILE *stream, size_t *number) {
    int next = take_after_spaces(stream);
    if (!is_digit(next))
        return false;
    for (*number = 0; is_digit(next) && *number <= UINT32_MAX; next = take(stream))
        *number = 10 * *number + (size_t)(next - '0');
    return next == EOF || is_space(next);
}

static bool has_magic(const unsigned char *start) {
    return start[0] == 'P' && start[1] >= '1' && start[1] <= '6' && (is_space(start[2]) || start[2] == '#');
}

/* A table's first cell may be P1 too, but not with two numbers on the line below. */
bool ae_is_pnm(const unsigned char *start, bool might_be_table) {
    if (!has_magic(start) || !might_be_table)
        return has_magic(start);
    char text[AE_START_BYTES + 1] = "";
    const char *next = memcpy(text, start + 2, AE_START_BYTES - 2);
    while (*(next += strspn(next, SPACES)) == '#')
        next += strcspn(next, "\r\n");
    const size_t digits = strspn(next, "0123456789"), gap = strspn(next + digits, " ");
    return digits && gap && is_digit(next[digits + gap]);
}

static bool damaged(const char *problem, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "is a damaged PNM file: %s", problem);
}

static int take_raw(const source *from) {
    const int byte = getc_unlocked(from->stream);
    if (byte != '\r' || !from->drops_returns)
        return byte;
    const int next = getc_unlocked(from->stream);
    if (next != '\n')
        ungetc(next, from->stream);
    return next == '\n' ? next : byte;
}

/* PBM has 1 for black. Its raw rows start at whole bytes, and `byte` is the one being read. */
static bool read_bit(const source *from, size_t column, int *byte, size_t *sample) {
    if (from->plain) {
        const int digit = take_after_spaces(from->stream);
        *sample = digit == '0';
        return digit == '0' || digit == '1';
    }
    if (column % 8 == 0 && (*byte = take_raw(from)) == EOF)
        return false;
    *sample = !(*byte >> (7 - column % 8) & 1);
    return true;
}

static bool read_sample(const source *from, size_t *sample) {
    if (from->plain)
        return read_number(from->stream, sample);
    const int high = from->maxval > UINT8_MAX ? take_raw(from) : 0, low = take_raw(from);
    *sample = 256 * (size_t)high + (size_t)low;
    return low != EOF;
}

static bool read_raster(const source *from, ae_bitmap *bitmap, ae_error *error) {
    const size_t length = bitmap->shape.width * bitmap->shape.channels;
    int byte = 0;
    for (size_t row = 0; row < bitmap->shape.height; row++)
        for (size_t i = 0, sample; i < length; i++) {
            if (!(from->bilevel ? read_bit(from, i, &byte, &sample) : read_sample(from, &sample)))
                return ae_fail(error, AE_BAD_INPUT, "is a damaged PNM file: row %zu (from 0) %s", row,
                               feof(from->stream) ? "is cut short" : "has text that is no sample");
            if (sample > from->maxval)
                return ae_fail(
                    error, AE_BAD_INPUT,
                    "is a damaged PNM file: row %zu (from 0) has the sample %zu, and its maxval is %zu", row,
                    sample, from->maxval);
            ae_bitmap_set(bitmap, row * length + i, ae_bitmap_level(bitmap, sample, from->maxval));
        }
    return true;
}

/* A copy in text mode puts a CR before every byte 10, in the samples too. That can be undone if the file has
 * one byte too many for each such pair. With fewer, some of the pairs are samples, and nothing tells which.
 */
static bool check_line_ends(source *from, ae_image_shape shape, ae_error *error) {
    char around[2] = "";
    const off_t start = ftello(from->stream) + 1;
    if (pread(fileno(from->stream), around, 2, start - 2) != 2 || memcmp(around, "\r\n", 2) != 0)
        return true;
    const size_t needed = from->bilevel ? shape.height * ae_divide_up(shape.width, 8)
                                        : ae_image_values(shape) * (from->maxval > UINT8_MAX ? 2 : 1);
    size_t bytes = 0, pairs = 0;
    getc_unlocked(from->stream);
    for (int last = 0, next; bytes <= 2 * needed && (next = getc_unlocked(from->stream)) != EOF;
         last = next, bytes++)
        pairs += last == '\r' && next == '\n';
    from->drops_returns = bytes > needed;
    return (fseeko(from->stream, start, SEEK_SET) == 0 && (bytes == needed || bytes == needed + pairs)) ||
           damaged("its line ends were changed to CR LF as if it were text, in a way that cannot be undone",
                   error);
}

static bool check_end(FILE *stream, ae_error *error) {
    const int next = take_after_spaces(stream);
    if (next == 'P' && is_digit(getc_unlocked(stream)))
        return ae_fail(error, AE_BAD_INPUT, "holds several pictures; give each a file, as pnmsplit does");
    return next == EOF || damaged("it has more samples than its header promises", error);
}

bool ae_pnm_decode(FILE *stream, ae_bitmap *bitmap, ae_error *error) {
    getc_unlocked(stream);
    const int kind = getc_unlocked(stream) - '0';
    source from = {stream, .plain = kind <= 3, .bilevel = kind % 3 == 1, .maxval = 1};
    ae_image_shape shape = {.channels = kind % 3 ? 1 : 3};
    if (!read_number(stream, &shape.width) || !read_number(stream, &shape.height) ||
        (!from.bilevel && !read_number(stream, &from.maxval)))
        return damaged("its header is not whole numbers", error);
    if (!shape.width || !shape.height || !from.maxval || from.maxval > UINT16_MAX)
        return damaged("its sides must be at least 1, and its maxval from 1 to 65535", error);
    return ae_bitmap_create(bitmap, shape, (unsigned)from.maxval, error) &&
           (from.plain || check_line_ends(&from, shape, error)) && read_raster(&from, bitmap, error) &&
           check_end(stream, error);
}

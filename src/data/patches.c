#include "data/patches.h"

#include <string.h>

#include "base/memory.h"

static bool find_shape(const ae_data *pictures, ae_patching *how, ae_error *error) {
    enum { MOST_PIXELS = 1 << 20 };
    ae_image_shape *whole = &how->whole;
    if (pictures->kind == AE_DATA_PICTURES && !whole->height &&
        !ae_image_folder_choose_shape(&pictures->image_folder, MOST_PIXELS, whole, error))
        return false;
    *whole = whole->height ? *whole : pictures->image;
    if (pictures->kind == AE_DATA_TABLE || pictures->words || ae_data_is_sparse(pictures) ||
        (pictures->kind == AE_DATA_ARRAY && ae_image_values(*whole) != pictures->columns))
        return ae_fail(error, AE_BAD_INPUT,
                       "patches are cut from a folder of pictures, or from a dense array whose shape or "
                       "data.image_shape says that it holds pictures, and %s is neither",
                       pictures->path);
    if (how->side > ae_min(whole->height, whole->width))
        return ae_fail(error, AE_BAD_INPUT,
                       "a patch of %zu pixels does not fit the pictures of %s, which are %zu by %zu",
                       how->side, pictures->path, whole->height, whole->width);
    return ae_times(pictures->rows, how->count) <= AE_MAX_ROWS ||
           ae_fail(error, AE_BAD_INPUT, "the patches of %s are past the limit of %d rows", pictures->path,
                   AE_MAX_ROWS);
}

static void copy_patches(ae_values from, ae_patching how, size_t count, char *to) {
    const ae_image_shape whole = how.whole;
    const size_t pixel = whole.channels * ae_type_size(from.type), line = how.side * pixel;
    for (size_t i = 0; i < count; i++) {
        const size_t top = (size_t)(ae_random_uniform(how.stream, 0, (uint32_t)i, 0) *
                                    (double)(whole.height - how.side + 1)),
                     left = (size_t)(ae_random_uniform(how.stream, 0, (uint32_t)i, 1) *
                                     (double)(whole.width - how.side + 1));
        for (size_t y = i / how.count * whole.height + top, end = y + how.side; y < end; y++, to += line)
            memcpy(to, from.bytes + (y * whole.width + left) * pixel, line);
    }
}

ae_data *ae_cut_patches(const ae_data *pictures, ae_patching how, ae_error *error) {
    ae_data *patches = find_shape(pictures, &how, error) ? ae_alloc(1, sizeof *patches, error) : NULL;
    if (!patches)
        return NULL;
    const bool from_folder = pictures->kind == AE_DATA_PICTURES;
    const ae_image_shape shape = {how.side, how.side, how.whole.channels};
    ae_converted decoded = {0};
    ae_values from = from_folder ? (ae_values){0} : pictures->values;
    *patches = (ae_data){.rows = pictures->rows * how.count,
                         .columns = ae_image_values(shape),
                         .image = shape,
                         .patches = true,
                         .pixels = from_folder || from.type == AE_U8,
                         .budget = pictures->budget};
    const bool ok =
        (patches->path = ae_format(error, "%s", pictures->path)) &&
        (!from_folder || ae_image_folder_convert(&pictures->image_folder, how.whole, pictures->budget,
                                                 &decoded, &from.type, error)) &&
        ae_host_buffer_create(&patches->storage.content,
                              patches->rows * patches->columns * ae_type_size(from.type), patches->budget,
                              error);
    if (ok) {
        from.bytes = from_folder ? decoded.content.bytes : from.bytes;
        copy_patches(from, how, patches->rows, patches->storage.content.bytes);
        patches->values =
            (ae_values){patches->storage.content.bytes, from.type, from.big_endian, patches->columns};
    } else {
        ae_data_free(patches);
    }
    ae_converted_release(&decoded);
    return ok ? patches : NULL;
}

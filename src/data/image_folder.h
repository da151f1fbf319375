/* Lists and decodes the pictures in a folder and its subfolders, or a single picture. */
#ifndef AE_DATA_IMAGE_FOLDER_H
#define AE_DATA_IMAGE_FOLDER_H

#include "base/tensor.h"
#include "data/conversion.h"
#include "spec/architecture.h"

typedef struct {
    const char *path;
    char **names; /* from the folder, sorted by their bytes */
    size_t count;
    size_t strays; /* files that are no pictures */
    bool single;   /* the path is the one picture */
} ae_image_folder;

/* `path` must outlive the image folder. Close it even if this fails. */
bool ae_image_folder_open(ae_image_folder *images, const char *path, ae_error *error);
void ae_image_folder_close(ae_image_folder *images);

/* Gives the pictures' median shape, made smaller if it has more pixels than this. It goes by a sample of
 * them. */
bool ae_image_folder_choose_shape(const ae_image_folder *images, size_t most_pixels, ae_image_shape *shape,
                                  ae_error *error);

/* Makes values from 0 to 255, [count, height, width, channels]. Their type is AE_U8, or AE_F32 if any picture
 * has more than 8 bits a sample. */
bool ae_image_folder_convert(const ae_image_folder *images, ae_image_shape shape, size_t budget,
                             ae_converted *result, ae_type *type, ae_error *error);

#endif

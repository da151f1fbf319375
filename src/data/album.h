/* A folder of pictures, with its subfolders; or one picture. */
#ifndef AE_DATA_ALBUM_H
#define AE_DATA_ALBUM_H

#include "base/architecture.h"
#include "data/conversion.h"

typedef struct {
    const char *path;
    char **names; /* from the folder, sorted by their bytes */
    size_t count;
    size_t strays; /* files that are no pictures */
    bool single;   /* the path is the one picture */
} ae_album;

/* `path` must outlive the album. Close it even if this fails. */
bool ae_album_open(ae_album *album, const char *path, ae_error *error);
void ae_album_close(ae_album *album);

/* The pictures' usual shape, made smaller if it has more pixels than this. It goes by a sample of them. */
bool ae_album_choose_shape(const ae_album *album, size_t most_pixels, ae_image_shape *shape, ae_error *error);

/* Makes bytes, [count, height, width, channels]. */
bool ae_album_convert(const ae_album *album, ae_image_shape shape, size_t budget, ae_converted *result,
                      ae_error *error);

#endif

/* Finds the one data file in a ZIP archive, as an NPZ file also is. */
#ifndef AE_FORMATS_ZIP_LISTING_H
#define AE_FORMATS_ZIP_LISTING_H

#include "formats/container.h"

/* Goes through an archive that was just opened. It gives the name of the data file, which the caller frees,
 * and how many files come before it. It fails if the archive has none or several, or is a format of its own
 * such as xlsx. SciPy's sparse NPZ passes, and is flagged. Messages continue a sentence that starts with the
 * archive's name. */
bool ae_zip_find_member(ae_container *archive, const char *path, char **name, size_t *index,
                        bool *is_sparse_npz, ae_error *error);

/* The same for a file whose name is known. */
bool ae_zip_find_named(ae_container *archive, const char *name, size_t *index, ae_error *error);

#endif

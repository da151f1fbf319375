#include "base/embedded.h"

#include <string.h>

const char *ae_embedded(const char *name) {
    const ae_embedded_file *file = AE_EMBEDDED_FILES;
    while (file->name && strcmp(file->name, name) != 0)
        file++;
    return file->text;
}

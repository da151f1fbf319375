/* Recognises text that would pass for a table and is none: JSON and JSON Lines. */
#ifndef AE_FORMATS_TEXT_FORMAT_H
#define AE_FORMATS_TEXT_FORMAT_H

#include "formats/text_file.h"

/* Fails with the format's name, and the way to convert the file. */
bool ae_check_text_format(ae_text_file *file, ae_error *error);

#endif

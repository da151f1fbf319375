/* SVMlight, which LIBSVM reads too: each line has a label, an optional qid, and pairs such as 7:0.5. A file
 * does not give its size, so it is read twice. */
#ifndef AE_FORMATS_SVMLIGHT_H
#define AE_FORMATS_SVMLIGHT_H

#include "formats/entries.h"
#include "formats/text_file.h"

typedef struct {
    ae_matrix_size size;
    size_t first_index; /* 0 if an index is 0 or scikit-learn's comment says so, and else 1 */
    bool first_index_is_sure;
    size_t label_bytes; /* of the longest label with its zero byte. Very long ones are cut short */
} ae_svmlight;

/* `start` is the first of the file's text, and may end within a line. */
bool ae_is_svmlight(const char *start);

bool ae_svmlight_measure(ae_svmlight *survey, ae_text_file *file, ae_error *error);

/* `labels` is zeroed, and has `label_bytes` for each row. */
bool ae_svmlight_read(const ae_svmlight *survey, ae_text_file *file, ae_entry_sink sink, char *labels,
                      ae_error *error);

#endif

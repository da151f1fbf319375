/* Turns labels into the numbers of classes. The letter case of a word makes no difference, and 1.0 is 1. */
#ifndef AE_DATA_CLASSES_H
#define AE_DATA_CLASSES_H

#include "base/string_table.h"
#include "data/texts.h"
#include "data/view.h"

#define AE_NO_LABEL UINT32_MAX

/* Gives the form that all spellings of a label share, as a new string. */
char *ae_label_key(const char *label, ae_error *error);

/* The labels of a whole file. Starts zeroed. */
typedef struct {
    ae_string_table keys;      /* each label once, as ae_label_key gives it */
    ae_string_table spellings; /* for each key, the way in which the file first spells it */
    ae_host_buffer of_rows;    /* for each row, a uint32: the index of its key, or AE_NO_LABEL */
} ae_labelling;

/* The texts must have one column. Clear the labelling even if this fails. */
bool ae_labelling_read(ae_labelling *labelling, ae_texts *texts, ae_error *error);
void ae_labelling_clear(ae_labelling *labelling);

/* Gives `classes` the labels that occur in some rows, sorted. */
bool ae_labelling_fit(const ae_labelling *labelling, ae_subset rows, ae_column *classes, ae_error *error);

/* Makes a uint32 for each of the rows: its class; the count of classes if its label is none of them; or
 * AE_NO_LABEL. */
bool ae_labelling_number(const ae_labelling *labelling, ae_subset rows, const ae_column *classes,
                         ae_host_buffer *numbers, ae_error *error);

/* Counts the rows whose number, as ae_labelling_number gives it, is `wanted`. */
size_t ae_count_class(const ae_host_buffer *numbers, uint32_t wanted);

#endif

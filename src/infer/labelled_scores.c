#include "infer/labelled_scores.h"

#include <math.h>
#include <string.h>

#include "analysis/roc_auc.h"
#include "base/memory.h"
#include "base/notify.h"
#include "data/classes.h"
#include "formats/cell.h"

enum { CLASSES = 2 };

/* CLASSES for any label past the first two. */
static bool find_class(ae_auc *auc, const char *label, size_t *which, ae_error *error) {
    char *key = ae_label_key(label, error);
    if (!key)
        return false;
    for (*which = 0; *which < auc->class_count && strcmp(key, auc->classes[*which].key) != 0;)
        ++*which;
    if (auc->named && *which)
        *which = 1;
    if (*which == auc->class_count && auc->class_count++ < CLASSES) {
        snprintf(auc->classes[*which].label.text, sizeof(ae_phrase), "%s", label);
        auc->classes[*which].key = key;
    } else {
        free(key);
    }
    return true;
}

bool ae_auc_open(ae_auc *auc, const char *anomalous, size_t rows, size_t budget, ae_error *error) {
    size_t first;
    auc->named = anomalous != NULL;
    return ae_host_buffer_create(&auc->scored, rows * sizeof(ae_scored), budget, error) &&
           (!anomalous || find_class(auc, anomalous, &first, error));
}

void ae_auc_close(ae_auc *auc) {
    ae_host_buffer_release(&auc->scored);
    for (size_t i = 0; i < CLASSES; i++)
        free(auc->classes[i].key);
}

bool ae_auc_add(ae_auc *auc, const char *label, double score, ae_error *error) {
    size_t which;
    if (isnan(score) || ae_cell_is_gap(label) || auc->class_count > CLASSES)
        return true;
    if (!find_class(auc, label, &which, error))
        return false;
    if (which < CLASSES) {
        auc->classes[which].size++;
        ((ae_scored *)auc->scored.bytes)[auc->row_count++] = (ae_scored){(float)score, (unsigned)which};
    }
    return true;
}

static bool sounds_normal(const char *label) {
    static const char *const WORDS[] = {"0",    "false", "no",     "n",       "normal",
                                        "good", "ok",    "benign", "negative"};
    for (size_t i = 0; i < AE_COUNT(WORDS); i++)
        if (strcasecmp(label, WORDS[i]) == 0)
            return true;
    return false;
}

bool ae_auc_measure(ae_auc *auc, const ae_listener *listener, double *area, const char **anomalous,
                    ae_error *error) {
    *area = NAN;
    *anomalous = NULL;
    if (auc->named && !auc->classes[0].size)
        return ae_say(listener, error, "note: no row has the label '%s', so there is no ROC AUC.",
                      auc->classes[0].label.text);
    if (auc->class_count > CLASSES)
        return ae_say(
            listener, error,
            "note: the labels have more than two values; for a ROC AUC, name one with --anomalous.");
    if (auc->class_count < CLASSES)
        return !auc->class_count ||
               ae_say(listener, error, "note: all labels are the same, so there is no ROC AUC.");
    const bool first = sounds_normal(auc->classes[0].key),
               guessed = first == sounds_normal(auc->classes[1].key);
    const unsigned positive = auc->named ? 0 : guessed ? auc->classes[1].size <= auc->classes[0].size : first;
    *area = ae_roc_auc(auc->scored.bytes, auc->row_count, positive);
    *anomalous = auc->classes[positive].label.text;
    return auc->named || !guessed ||
           ae_say(listener, error,
                  "note: '%s' is the rarer label, and so is taken for the anomalous one. --anomalous names "
                  "another.",
                  *anomalous);
}

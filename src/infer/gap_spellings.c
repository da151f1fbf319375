#include "infer/gap_spellings.h"

#include "base/memory.h"
#include "data/texts.h"

/* A model that has measured no ranges writes plain numbers. */
static bool needs_spelling(const ae_scaled_data *rows, size_t index) {
    const ae_view *view = rows->subset.view;
    const ae_column *column = &view->schema->columns[index];
    return column->role == AE_NUMBER && column->kind != AE_UNMEASURED &&
           rows->statistics.features[column->first_feature].known < rows->subset.count &&
           (view->data->kind == AE_DATA_TABLE || ae_data_words(view->data, view->sources[index]));
}

ae_spelling *ae_find_spellings(const ae_scaled_data *rows, ae_error *error) {
    const ae_view *view = rows->subset.view;
    const ae_schema *schema = view->schema;
    ae_texts texts = {.view = view};
    double *features = ae_alloc(schema->features, sizeof *features, error);
    ae_spelling *spellings = ae_alloc(schema->count, sizeof *spellings, error);
    bool ok = features && spellings;
    for (size_t i = 0; ok && i < schema->count; i++) {
        spellings[i] = (ae_spelling){.column = &schema->columns[i], .decimal = view->decimal};
        ok = !needs_spelling(rows, i) || ae_texts_add(&texts, view->sources[i], error);
    }
    for (size_t row = 0; ok && texts.count && row < rows->subset.count; row++) {
        ae_subset_row(rows->subset, row, features);
        for (size_t i = 0; i < schema->count; i++) {
            const char *cell = needs_spelling(rows, i) ? ae_texts_next(&texts) : NULL;
            if (cell && !isnan(features[schema->columns[i].first_feature]))
                ae_spelling_add(&spellings[i], cell);
        }
    }
    ae_texts_clear(&texts);
    free(features);
    if (!ok)
        free(spellings);
    return ok ? spellings : NULL;
}

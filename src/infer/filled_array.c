#include "infer/filled_array.h"

#include <string.h>

#include "base/memory.h"

bool ae_filled_array_start(ae_filled_array *self, size_t rows, ae_error *error) {
    const ae_view *view = self->view;
    const ae_schema *schema = view->schema;
    self->array = (ae_tensor){AE_F64, 2, {rows, schema->features + schema->count}, NULL};
    self->texts = json_array();
    for (size_t i = 0; i < schema->count; i++) {
        const bool spelt =
            schema->columns[i].role == AE_NUMBER && ae_data_words(view->data, view->sources[i]);
        if (json_array_append_new(self->texts, spelt ? json_array() : json_null()) != 0)
            return ae_out_of_memory(error);
    }
    return (self->array.data = ae_alloc(ae_tensor_bytes(&self->array), 1, error));
}

void ae_filled_array_clear(ae_filled_array *self) {
    free(self->array.data);
    json_decref(self->texts);
}

bool ae_filled_array_row(ae_filled_array *self, const double *given, const double *filled, ae_error *error) {
    const ae_schema *schema = self->view->schema;
    double *row = (double *)self->array.data + self->written++ * self->array.shape[1];
    memcpy(row, filled, schema->features * sizeof *row);
    for (size_t i = 0; i < schema->count; i++) {
        const size_t first = schema->columns[i].first_feature;
        if (!ae_column_is_input(&schema->columns[i]) || !isnan(given[first]) || isnan(filled[first]))
            continue;
        row[schema->features + i] = 1;
        json_t *texts = json_array_get(self->texts, i);
        if (json_is_array(texts) &&
            json_array_append_new(
                texts, json_string(ae_spell(&self->spellings[i], filled[first], self->rounds).text)) != 0)
            return ae_out_of_memory(error);
    }
    return true;
}

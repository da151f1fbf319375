#include "run/column_proposal.h"

#include <math.h>

#include "base/memory.h"
#include "data/column_names.h"
#include "data/guess.h"
#include "data/marker_guess.h"
#include "run/data_settings.h"

typedef struct {
    const ae_column_proposal *task;
    ae_contents contents;
    ae_schema schema;
    ae_name_index names;
    ae_marker_index markers;
    unsigned refused; /* a bit for each role whose key was set to nothing */
    bool labelled, timed;
} draft;

static bool is_emptied(const ae_config *config, ae_key key) {
    return config->values[0][key].given && ae_config_is_default(config, key);
}

/* A name goes into a config only if it needs no quoting there. A name outranks a position, so a position that
 * is also a name is counted from the end. */
static const char *refer_to(const draft *self, size_t position, ae_phrase *room) {
    const char *name = self->schema.columns[position].name;
    if (name && *name && !strpbrk(name, ",;#\"'=!\t\r\n") && strncmp(name, "\u00A0", 2) != 0 &&
        *name != ' ' && name[strlen(name) - 1] != ' ')
        return name;
    snprintf(room->text, sizeof room->text, "%zu", position);
    if (ae_name_index_find(&self->names, room->text) != AE_NAME_ABSENT)
        snprintf(room->text, sizeof room->text, "-%zu", self->schema.count - position);
    return room->text;
}

static bool extend_list(ae_config *config, ae_key key, const char *item, ae_error *error) {
    const char *list = ae_config_text(config, key), *quote = strchr(item, ',') ? "\"" : "";
    char *longer = ae_format(error, "%s%s%s%s%s", list, *list ? ", " : "", quote, item, quote);
    const bool ok = longer && ae_config_put(config, key, AE_ALL_LAYERS, longer, NULL, 0, error);
    free(longer);
    return ok;
}

static bool list_column(draft *self, size_t position, ae_guess guess, ae_error *error) {
    ae_column *column = &self->schema.columns[position];
    if ((guess.role == AE_LABEL && self->labelled) || (guess.role == AE_TIME && self->timed))
        guess.role = AE_IGNORED;
    self->labelled |= guess.role == AE_LABEL;
    self->timed |= guess.role == AE_TIME;
    column->role = guess.role;
    column->listed = true;
    json_t *reason = json_string(guess.reason); /* which may quote a cell that is not UTF-8 */
    ae_phrase room;
    const bool added = json_array_append_new(
                           self->task->choices,
                           json_pack("{ss? sI ss so}", "name", column->name, "position", (json_int_t)position,
                                     "role", ae_role_name(guess.role), "reason",
                                     reason ? reason : json_string("it holds text that " AE_NOT_UTF8))) == 0;
    return (added || ae_out_of_memory(error)) && extend_list(self->task->config, ae_key_of_role(guess.role),
                                                             refer_to(self, position, &room), error);
}

static bool propose_markers(draft *self, ae_error *error) {
    ae_config *config = self->task->config;
    ae_markers proposed = {0};
    bool ok = is_emptied(config, AE_KEY_MISSING) ||
              ae_guess_markers(&self->contents, &self->schema, &proposed, self->task->listener, error);
    for (size_t i = 0; ok && i < proposed.count; i++) {
        const ae_marker *marker = &proposed.items[i];
        const bool all = marker->column == AE_ALL_COLUMNS;
        ae_phrase room;
        char *item = ae_format(error, "%s%s%s%s", all ? "" : refer_to(self, marker->column, &room),
                               marker->is_gap ? "" : "!", all ? "" : "=", marker->text);
        ok = item && extend_list(config, AE_KEY_MISSING, item, error) &&
             ae_markers_add(&self->schema.markers, marker->column, marker->text, marker->is_gap, error);
        free(item);
    }
    ae_markers_clear(&proposed);
    ae_marker_index_close(&self->markers);
    return ok && ae_marker_index_open(&self->markers, &self->schema.markers, self->schema.count, error);
}

typedef enum {
    EMPTY_COLUMNS, /* which is all that an array without names can show */
    TAGS,          /* identifiers and labels */
    FINE_TIMES,    /* and all else but years */
    ALL_ROLES
} reach;

static bool is_within(const ae_guess *guess, const ae_content *content, reach limit) {
    if (limit == EMPTY_COLUMNS)
        return content->holds == AE_HOLDS_NOTHING;
    if (limit == TAGS)
        return guess->role == AE_IDENTIFIER || guess->role == AE_LABEL;
    return limit == ALL_ROLES || !guess->coarse;
}

/* `init` proposes masked networks unless it is told not to, and ae_fit only if it is told to. */
static bool fills_gaps(const ae_column_proposal *task) {
    const ae_value *masked = &task->config->values[0][AE_KEY_MASKED];
    return (masked->given ? masked->number != 0 : !task->in_memory) &&
           !ae_config_whole(task->config, AE_KEY_CLASSIFIER);
}

static bool propose_roles(draft *self, reach limit, ae_error *error) {
    for (size_t i = 0; i < self->schema.count; i++) {
        if (self->schema.columns[i].listed)
            continue;
        const ae_content content = ae_column_content(&self->contents, &self->markers, i);
        ae_guess guess = ae_guess_column(&self->contents, &content, i, self->refused);
        if (guess.is_fillable && fills_gaps(self->task))
            guess = ae_guess_column(&self->contents, &content, i, self->refused | 1U << AE_LABEL);
        if (*guess.reason && is_within(&guess, &content, limit) && !list_column(self, i, guess, error))
            return false;
    }
    return true;
}

static bool propose_picture(draft *self, bool *found, ae_error *error) {
    ae_config *config = self->task->config;
    size_t label;
    const size_t side = ae_guess_picture(&self->contents, &self->schema, &label);
    *found = side && (label == SIZE_MAX || !(self->refused >> AE_LABEL & 1));
    return !*found ||
           ((label == SIZE_MAX ||
             list_column(self, label,
                         (ae_guess){.role = AE_LABEL, .reason = "the other columns are a picture's pixels"},
                         error)) &&
            (self->task->in_memory || config->values[0][AE_KEY_IMAGE_SHAPE].given ||
             ae_config_resolve(config, AE_KEY_IMAGE_SHAPE, error, "%zux%zux1", side, side)));
}

/* Many columns of bytes, or of shares, are pixels or the like. They have no markers, and there are many to
 * read. */
static bool is_dense_array(const ae_data *data) {
    enum { WIDE = 64, BLOCK = 1024 };
    const ae_values *values = &data->values;
    bool dense = data->columns >= WIDE;
    for (size_t first = 0, all = data->rows * data->columns; dense && values->type != AE_U8 && first < all;
         first += BLOCK) {
        double block[BLOCK];
        const size_t count = ae_min(BLOCK, all - first);
        ae_read_doubles(values->bytes + first * ae_type_size(values->type), values->type, values->big_endian,
                        count, block);
        for (size_t i = 0; i < count; i++)
            dense &= block[i] >= 0 && (block[i] <= 1 || (block[i] <= 255 && block[i] == floor(block[i])));
    }
    return dense;
}

static bool propose(draft *self, bool plain, ae_error *error) {
    bool picture = false;
    if (plain)
        return propose_markers(self, error) &&
               (self->task->in_memory || propose_roles(self, EMPTY_COLUMNS, error));
    return propose_roles(self, TAGS, error) && propose_picture(self, &picture, error) &&
           (picture || (propose_markers(self, error) && propose_roles(self, FINE_TIMES, error) &&
                        propose_roles(self, ALL_ROLES, error)));
}

bool ae_propose_columns(const ae_column_proposal *proposal, ae_error *error) {
    const ae_data *data = proposal->data;
    const ae_config *config = proposal->config;
    const bool plain = data->kind == AE_DATA_ARRAY && !data->names && !data->words;
    if (data->kind == AE_DATA_PICTURES || ae_data_is_sparse(data) ||
        (plain && (data->image.height || data->pixels || !ae_config_is_default(config, AE_KEY_IMAGE_SHAPE) ||
                   is_dense_array(data))))
        return true;
    draft self = {proposal, .timed = !ae_config_is_default(config, AE_KEY_TIME),
                  .labelled = proposal->labelled || !ae_config_is_default(config, AE_KEY_LABEL) ||
                              !ae_config_is_default(config, AE_KEY_TRAIN_LABELS)};
    for (ae_role role = 0; role < AE_ROLE_COUNT; role++)
        self.refused |= (unsigned)(role != AE_IGNORED && is_emptied(config, ae_key_of_role(role))) << role;
    bool ok = ae_schema_from_config(&self.schema, data, config, error) &&
              ae_markers_from_config(&self.schema, data, config, error) &&
              ae_marker_index_open(&self.markers, &self.schema.markers, self.schema.count, error) &&
              ae_name_index_open(&self.names, data, NULL, error) &&
              ae_contents_open(&self.contents, data, error) && propose(&self, plain, error);
    bool many = false;
    for (size_t i = 0; ok && i < self.schema.count; i++) {
        const ae_content content = ae_column_content(&self.contents, &self.markers, i);
        many |= self.schema.columns[i].role == AE_CATEGORY &&
                content.distinct_texts + content.profile->distinct_numbers > AE_FEW_VALUES;
        json_array_append_new(proposal->findings,
                              json_pack("{sI ss}", "gaps", (json_int_t)(data->rows - content.known),
                                        "gap_words", content.gap_words.text));
    }
    ok = ok && (!many || config->values[0][AE_KEY_MAX_CATEGORIES].given ||
                ae_config_resolve(proposal->config, AE_KEY_MAX_CATEGORIES, error, "%d", AE_FEW_VALUES));
    ae_contents_close(&self.contents);
    ae_name_index_close(&self.names);
    ae_marker_index_close(&self.markers);
    ae_schema_clear(&self.schema);
    return ok;
}

#include "model/masked_step.h"

#include "base/memory.h"

/* The numbers and the categories each have their targets. */
enum { NUMBERS, CATEGORIES, KINDS };

typedef struct {
    ae_matrix outputs[AE_MASKED_LAYERS], deltas[AE_MASKED_LAYERS];
    ae_matrix targets[KINDS];      /* with NaN also in the rows that it holds out */
    ae_matrix flag_columns[KINDS]; /* one row each: the column of its flag, again and again */
    ae_matrix totals;              /* of each softmax */
} member_signals;

/* The matrices that are tables have one row, unless that is said. */
typedef struct {
    const ae_masked_networks *networks;
    ae_training_step *step;
    size_t widths[KINDS];
    ae_matrix rows, shown, hidden; /* [batch, the rows' columns] */
    ae_matrix chances;             /* likewise, and a table */
    ae_matrix draws;               /* [batch, cells] */
    ae_matrix inputs, targets[KINDS];
    ae_matrix cell_of_column, target_columns[KINDS], group_of_logit;
    ae_matrix groups; /* [AE_GROUP_FIELDS, categories] */
    member_signals members[AE_MAX_MEMBERS];
    ae_ops ops;
} masked_step;

static void reserve(masked_step *self, ae_matrix *matrix, size_t rows, size_t columns) {
    if (columns)
        ae_arena_add(&self->step->workspace, matrix, rows, columns);
}

static void reserve_all(masked_step *self) {
    const ae_masked_shape *shape = self->networks->shape;
    const size_t batch = self->step->loader.batch, columns = self->step->loader.rows->columns;
    reserve(self, &self->rows, batch, columns);
    reserve(self, &self->shown, batch, columns);
    reserve(self, &self->hidden, batch, columns);
    reserve(self, &self->chances, batch, columns);
    reserve(self, &self->draws, batch, shape->cell_count);
    reserve(self, &self->inputs, batch, shape->inputs);
    reserve(self, &self->cell_of_column, 1, columns);
    reserve(self, &self->group_of_logit, 1, self->widths[CATEGORIES]);
    reserve(self, &self->groups, AE_GROUP_FIELDS, shape->categories);
    for (size_t kind = 0; kind < KINDS; kind++) {
        reserve(self, &self->targets[kind], batch, self->widths[kind]);
        reserve(self, &self->target_columns[kind], 1, self->widths[kind]);
    }
    for (member_signals *member = self->members; member < self->members + shape->members; member++) {
        for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++) {
            reserve(self, &member->outputs[i], batch, i == AE_DEVIATIONS ? 0 : shape->outputs[i]);
            reserve(self, &member->deltas[i], batch, shape->outputs[i]);
        }
        for (size_t kind = 0; kind < KINDS; kind++) {
            reserve(self, &member->targets[kind], batch, self->widths[kind]);
            reserve(self, &member->flag_columns[kind], 1, self->widths[kind]);
        }
        reserve(self, &member->totals, batch, shape->categories);
    }
    ae_row_errors_reserve(&self->step->errors, &self->step->workspace, batch);
}

/* ---- Tables ---- */

static bool write_table(const masked_step *self, ae_matrix table, const void *values, ae_error *error) {
    return !ae_is_matrix(table) || ae_matrix_write(&self->step->loader.compute->queue, table, values, error);
}

static bool write_cell_tables(const masked_step *self, ae_error *error) {
    const ae_masked_shape *shape = self->networks->shape;
    const size_t room = self->rows.columns;
    uint32_t *cell_of_column = ae_alloc((2 + KINDS + AE_GROUP_FIELDS) * room, sizeof *cell_of_column, error);
    if (!cell_of_column)
        return false;
    uint32_t *group_of_logit = cell_of_column + room, *target_columns = group_of_logit + room,
             *groups = target_columns + KINDS * room, group = 0;
    for (uint32_t i = 0; i < shape->cell_count; i++) {
        const ae_masked_cell *cell = &shape->cells[i];
        for (size_t j = 0; j < cell->width; j++) {
            cell_of_column[cell->feature + j] = i;
            target_columns[cell->is_category * room + cell->output + j] = (uint32_t)(cell->feature + j);
            if (cell->is_category)
                group_of_logit[cell->output + j] = group;
        }
        if (cell->is_category) {
            groups[AE_GROUP_FIRST * shape->categories + group] = (uint32_t)cell->output;
            groups[AE_GROUP_WIDTH * shape->categories + group++] = (uint32_t)cell->width;
        }
    }
    const bool ok = write_table(self, self->cell_of_column, cell_of_column, error) &&
                    write_table(self, self->group_of_logit, group_of_logit, error) &&
                    write_table(self, self->target_columns[NUMBERS], target_columns, error) &&
                    write_table(self, self->target_columns[CATEGORIES], target_columns + room, error) &&
                    write_table(self, self->groups, groups, error);
    free(cell_of_column);
    return ok;
}

static bool write_flag_columns(const masked_step *self, ae_error *error) {
    const ae_masked_shape *shape = self->networks->shape;
    uint32_t *numbers = ae_alloc(shape->width, sizeof *numbers, error);
    bool ok = numbers != NULL;
    for (size_t member = 0; ok && member < shape->members; member++) {
        for (size_t j = 0; j < shape->width; j++)
            numbers[j] = (uint32_t)(shape->width + member);
        ok = write_table(self, self->members[member].flag_columns[NUMBERS], numbers, error) &&
             write_table(self, self->members[member].flag_columns[CATEGORIES], numbers, error);
    }
    free(numbers);
    return ok;
}

static bool write_chances(const masked_step *self, ae_error *error) {
    const ae_batch_loader *loader = &self->step->loader;
    const size_t columns = self->chances.columns;
    float *chances = ae_alloc(loader->batch * columns, sizeof *chances, error);
    for (size_t i = 0; chances && i < loader->batch * columns; i++)
        chances[i] = ae_chance_of_hiding(loader->rows_before + i / columns, loader->whole_batch);
    const bool ok = chances && write_table(self, self->chances, chances, error);
    free(chances);
    return ok;
}

/* ---- The step ---- */

static void add(masked_step *self, ae_op op) {
    ae_ops_add(&self->ops, ae_op_batched(op));
}

static void add_masking(masked_step *self, ae_stream stream) {
    add(self, ae_op_gather(&self->step->loader, self->rows, false));
    add(self, ae_op_uniform(self->draws, stream));
    add(self, ae_op_hide(ae_gathered_columns(self->draws, self->cell_of_column), self->chances, self->rows,
                         self->shown, self->hidden));
    add(self, ae_op_masked_inputs(self->networks, self->shown, self->inputs));
    for (size_t kind = 0; kind < KINDS; kind++)
        if (self->widths[kind])
            add(self, ae_op_store("targets", ae_gathered_columns(self->hidden, self->target_columns[kind]),
                                  self->targets[kind]));
}

/* Runs a member forward, and fills in the deltas of its heads. */
static void add_losses(masked_step *self, size_t index) {
    const member_signals *member = &self->members[index];
    const ae_layer *deviations = &self->networks->layers[index][AE_DEVIATIONS];
    for (size_t kind = 0; kind < KINDS; kind++)
        if (self->widths[kind])
            add(self, ae_op_add("hold out", ae_gathered_columns(self->rows, member->flag_columns[kind]),
                                self->targets[kind], member->targets[kind]));
    for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++)
        if (i != AE_DEVIATIONS)
            ae_masked_forward(self->networks, index, i, self->inputs, member->outputs, &self->ops);
    if (self->widths[NUMBERS])
        add(self, ae_op_gaussian_gradient(ae_product(member->outputs[AE_SECOND_HIDDEN], deviations->weights),
                                          deviations->bias, AE_NUMBER_LOSS, member->outputs[AE_MEANS],
                                          member->targets[NUMBERS], member->deltas[AE_DEVIATIONS],
                                          member->deltas[AE_MEANS]));
    if (self->widths[CATEGORIES]) {
        add(self,
            ae_op_store("totals", ae_group_totals(member->outputs[AE_LOGITS], self->groups), member->totals));
        add(self, ae_op_softmax(member->outputs[AE_LOGITS],
                                ae_gathered_columns(member->totals, self->group_of_logit),
                                member->targets[CATEGORIES], member->deltas[AE_LOGITS]));
    }
}

/* A softmax's delta is its miss. */
static void add_errors(masked_step *self) {
    const member_signals *first = self->members;
    const ae_matrix sums = self->step->errors.values, misses = first->deltas[AE_LOGITS];
    if (self->widths[NUMBERS])
        add(self,
            ae_op_store("row sums",
                        ae_row_losses(AE_SQUARED_ERROR, first->outputs[AE_MEANS], first->targets[NUMBERS]),
                        sums));
    if (self->widths[CATEGORIES])
        add(self, self->widths[NUMBERS] ? ae_op_accumulate("row sums", ae_row_dots(misses, misses), sums)
                                        : ae_op_store("row sums", ae_row_dots(misses, misses), sums));
    ae_row_errors_add(&self->step->errors, &self->step->loader, AE_NO_MATRIX, AE_NO_MATRIX, &self->ops);
}

/* A layer passes its delta down before its weights move. The heads' deltas add up in the second hidden layer.
 */
static void add_backward(masked_step *self, size_t index) {
    const member_signals *member = &self->members[index];
    ae_optimizer *optimizer = &self->step->optimizer;
    bool adds = false;
    for (size_t i = AE_MASKED_LAYERS; i-- > 0;) {
        const ae_layer *layer = &self->networks->layers[index][i];
        const ae_matrix delta = member->deltas[i],
                        input = ae_masked_below((ae_masked_layer)i, self->inputs, member->outputs),
                        delta_below = ae_masked_below((ae_masked_layer)i, AE_NO_MATRIX, member->deltas);
        if (!ae_is_matrix(delta))
            continue;
        const ae_source down = ae_product_transposing_b(delta, layer->weights);
        if (i != AE_FIRST_HIDDEN)
            add(self, adds && i >= AE_MEANS
                          ? ae_op_add_activation_gradient("backward", down, AE_RECTIFIED, input, delta_below)
                          : ae_op_activation_gradient("backward", down, AE_RECTIFIED, input, delta_below));
        adds = true;
        ae_update_weights(optimizer, &self->ops, layer->weights, ae_product_transposing_a(input, delta));
        ae_update_bias(optimizer, &self->ops, layer->bias, ae_column_sums(delta));
    }
}

bool ae_masked_plan_step(const ae_masked_networks *networks, ae_training_step *step, ae_stream stream,
                         ae_update_rule rule, ae_error *error) {
    const ae_masked_shape *shape = networks->shape;
    ae_compute *compute = step->loader.compute;
    masked_step self = {
        networks, step, {shape->outputs[AE_MEANS], shape->outputs[AE_LOGITS]}, .ops = ae_masked_ops()};
    step->errors.are_given = true;
    reserve_all(&self);
    if (!ae_arena_commit(&step->workspace, &compute->queue, "a batch's activations", error) ||
        !write_cell_tables(&self, error) || !write_flag_columns(&self, error) ||
        !write_chances(&self, error) ||
        !ae_optimizer_create(&step->optimizer, compute, &networks->parameters, rule, false, error))
        return false;
    add_masking(&self, stream);
    for (size_t member = 0; member < shape->members; member++) {
        add_losses(&self, member);
        add_backward(&self, member);
    }
    add_errors(&self);
    ae_optimizer_share(&step->optimizer, &self.ops, ae_arena_flat(&networks->parameters));
    return ae_training_step_plan(step, &self.ops, error);
}

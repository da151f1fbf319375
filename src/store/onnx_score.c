#include "store/onnx_score.h"

#include "base/memory.h"

#define NODE(...) AE_ONNX(self->graph, __VA_ARGS__)

static const ae_masked_cell *end_of_cells(const ae_masked_shape *shape) {
    return shape->cells + shape->cell_count;
}

/* The values of the numbers, or of the categories. Flags are 0 or 1. */
typedef struct {
    const char *values;         /* [rows, outputs] */
    const char *known;          /* [rows, cells] */
    const char *shape, *places; /* which take each output from the pass that hides its cell */
} cells_of_kind;

typedef struct {
    ae_onnx_builder *builder;
    ae_onnx *graph;
    const ae_masked_shape *shape;
    const ae_score_basis *basis;
    const char *zero, *one, *across;  /* the last is the axis of a row */
    const char *values, *known;       /* [rows, width], with 0 for a gap */
    const char *known_cells, *unseen; /* [rows, cells] and [rows, 1] */
    const char *groups;               /* [logits, categories], in doubles: which belongs to which */
    cells_of_kind kinds[2];
} score_graph;

static const char *add_list(const score_graph *self, ae_type type, size_t count) {
    return ae_onnx_table(self->builder, (ae_tensor){type, 1, {count}, NULL});
}

static const char *add_whole_number(const score_graph *self, size_t number) {
    const char *name = add_list(self, AE_I64, 1);
    ae_onnx_set(self->builder, 0, (double)number);
    return name;
}

static const char *add_shape(const score_graph *self, size_t rank, size_t width) {
    const char *name = add_list(self, AE_I64, rank);
    for (size_t axis = 0; axis < rank; axis++)
        ae_onnx_set(self->builder, axis, !axis ? -1 : axis + 1 < rank ? 1 : (double)width);
    return name;
}

static const char *scaled_by(const score_graph *self, const char *value, double factor) {
    return NODE("Mul", value, ae_onnx_scalar(self->builder, AE_F32, factor));
}

static const char *total(const score_graph *self, const char *value) {
    return NODE("ReduceSum", value, self->across);
}

/* ---- Which cells are known ---- */

/* The features of all cells of one kind; or only the first of each. */
static const char *list_features(const score_graph *self, bool categories, bool firsts) {
    const size_t all = self->shape->outputs[categories ? AE_LOGITS : AE_MEANS];
    const char *name = add_list(self, AE_I64, categories && firsts ? self->shape->categories : all);
    size_t count = 0;
    for (const ae_masked_cell *cell = self->shape->cells; cell < end_of_cells(self->shape); cell++) {
        for (size_t j = 0; cell->is_category == categories && j < (firsts ? 1 : cell->width); j++)
            ae_onnx_set(self->builder, count++, (double)(cell->feature + j));
    }
    return name;
}

static const char *sum_groups(const score_graph *self, const char *doubles) {
    return NODE("MatMul", doubles, self->groups);
}

/* A category that is all zeros becomes a gap. */
static void find_unseen(score_graph *self) {
    const ae_masked_shape *shape = self->shape;
    self->groups = ae_onnx_table(
        self->builder, (ae_tensor){AE_F64, 2, {shape->outputs[AE_LOGITS], shape->categories}, NULL});
    size_t group = 0;
    for (const ae_masked_cell *cell = self->shape->cells; cell < end_of_cells(self->shape); cell++) {
        for (size_t j = 0; cell->is_category && j < cell->width; j++)
            ae_onnx_set(self->builder, (cell->output + j) * shape->categories + group, 1);
        group += cell->is_category;
    }
    const char *ones = ae_onnx_cast(
                   self->graph, ae_onnx_columns(self->graph, self->values, list_features(self, true, false)),
                   AE_F64),
               *seen = ae_onnx_cast(self->graph, sum_groups(self, ones), AE_F32),
               *unseen = NODE(
                   "Sub", ae_onnx_columns(self->graph, self->known, list_features(self, true, true)), seen),
               *features = ae_onnx_table(self->builder,
                                         (ae_tensor){AE_F32, 2, {shape->categories, shape->width}, NULL});
    group = 0;
    for (const ae_masked_cell *cell = self->shape->cells; cell < end_of_cells(self->shape); cell++) {
        for (size_t j = 0; cell->is_category && j < cell->width; j++)
            ae_onnx_set(self->builder, group * shape->width + cell->feature + j, 1);
        group += cell->is_category;
    }
    self->known = NODE("Sub", self->known, NODE("MatMul", unseen, features));
    self->unseen = total(self, unseen);
}

static void describe_kind(score_graph *self, bool categories) {
    const size_t outputs = self->shape->outputs[categories ? AE_LOGITS : AE_MEANS],
                 passes = ae_masked_passes(self->shape);
    cells_of_kind *kind = &self->kinds[categories];
    if (!outputs)
        return;
    kind->values = ae_onnx_columns(self->graph, self->values, list_features(self, categories, false));
    kind->known = ae_onnx_columns(self->graph, self->known, list_features(self, categories, true));
    kind->shape = add_shape(self, 2, passes * outputs);
    kind->places = add_list(self, AE_I64, outputs);
    for (const ae_masked_cell *cell = self->shape->cells; cell < end_of_cells(self->shape); cell++) {
        for (size_t j = cell->output; cell->is_category == categories && j < cell->output + cell->width; j++)
            ae_onnx_set(self->builder, j,
                        (double)((size_t)(cell - self->shape->cells) % passes * outputs + j));
    }
}

static void add_rows(score_graph *self) {
    const char *rows = ae_onnx_scaled_rows(self->builder), *gaps = NODE("IsNaN", rows),
               *lowest = ae_onnx_scalar(self->builder, AE_F32, -AE_LARGEST_SCALED);
    self->values = NODE("Clip", NODE("Where", gaps, self->zero, rows), lowest,
                        ae_onnx_scalar(self->builder, AE_F32, AE_LARGEST_SCALED));
    self->known = NODE("Where", gaps, self->zero, self->one);
    if (self->shape->categories)
        find_unseen(self);
    describe_kind(self, false);
    describe_kind(self, true);
    const char *firsts = add_list(self, AE_I64, self->shape->cell_count);
    for (size_t i = 0; i < self->shape->cell_count; i++)
        ae_onnx_set(self->builder, i, (double)self->shape->cells[i].feature);
    self->known_cells = ae_onnx_columns(self->graph, self->known, firsts);
}

/* ---- Surprise ---- */

static const char *add_ramp_field(const score_graph *self, size_t field) {
    return ae_onnx_constant(
        self->graph, (const char *[]){"ramp_centres", "ramp_gains", "ramp_limits"}[field],
        &(ae_tensor){AE_F32, 1, {self->shape->inputs}, self->shape->ramps + field * self->shape->inputs});
}

/* [rows times passes, inputs]. */
static const char *add_inputs(const score_graph *self) {
    const ae_masked_shape *shape = self->shape;
    const size_t passes = ae_masked_passes(shape);
    const char *features = add_list(self, AE_I64, shape->inputs);
    for (size_t i = 0; i < shape->inputs; i++)
        ae_onnx_set(self->builder, i, shape->features[i]);
    const char *shown = ae_onnx_table(self->builder, (ae_tensor){AE_F32, 2, {passes, shape->inputs}, NULL});
    for (size_t i = 0, cell = 0; i < shape->inputs; i++) {
        cell += shape->features[i] >= shape->cells[cell].feature + shape->cells[cell].width;
        for (size_t pass = 0; pass < passes; pass++)
            ae_onnx_set(self->builder, pass * shape->inputs + i, cell % passes != pass);
    }
    const char *limits = add_ramp_field(self, AE_RAMP_LIMIT),
               *units = ae_onnx_columns(self->graph, self->values, features);
    units = NODE("Sub", units, add_ramp_field(self, AE_RAMP_CENTRE));
    units = NODE("Min", NODE("Mul", units, add_ramp_field(self, AE_RAMP_GAIN)), limits);
    units = NODE("Max", units, NODE("Neg", limits));
    units = NODE("Mul", units, ae_onnx_columns(self->graph, self->known, features));
    units = NODE("Mul", NODE("Reshape", units, add_shape(self, 3, shape->inputs)), shown);
    return NODE("Reshape", units, add_shape(self, 2, shape->inputs));
}

static const char *add_layer(const score_graph *self, size_t member, ae_masked_layer layer,
                             const char *below) {
    const ae_phrase name = ae_masked_layer_name(member, layer);
    const cells_of_kind *kind = &self->kinds[layer == AE_LOGITS];
    const char *weight = ae_onnx_tensor(self->builder, name.text, "weight"),
               *sums = NODE("Gemm", below, weight, ae_onnx_tensor(self->builder, name.text, "bias"));
    return layer < AE_MEANS ? NODE("Relu", sums)
                            : ae_onnx_columns(self->graph, NODE("Reshape", sums, kind->shape), kind->places);
}

static const char *add_number_surprise(const score_graph *self, size_t member, const char *hidden) {
    const cells_of_kind *numbers = &self->kinds[false];
    const char *softplus = NODE("Softplus", add_layer(self, member, AE_DEVIATIONS, hidden)),
               *deviations = NODE("Add", softplus, ae_onnx_scalar(self->builder, AE_F32, AE_LEAST_DEVIATION)),
               *misses = NODE("Div", NODE("Sub", numbers->values, add_layer(self, member, AE_MEANS, hidden)),
                              deviations),
               *squares = scaled_by(self, NODE("Mul", misses, misses), 0.5);
    return total(self, NODE("Mul", NODE("Add", squares, NODE("Log", deviations)), numbers->known));
}

/* Doubles hold the exponential of any logit that training can reach. */
static const char *add_category_surprise(const score_graph *self, size_t member, const char *hidden) {
    const cells_of_kind *categories = &self->kinds[true];
    const char *logits = add_layer(self, member, AE_LOGITS, hidden),
               *totals =
                   NODE("Log", sum_groups(self, NODE("Exp", ae_onnx_cast(self->graph, logits, AE_F64)))),
               *sum = total(self, NODE("Mul", ae_onnx_cast(self->graph, totals, AE_F32), categories->known));
    return NODE("Sub", sum, total(self, NODE("Mul", logits, categories->values)));
}

static const char *add_surprise(const score_graph *self) {
    const char *inputs = add_inputs(self), *sum = self->zero;
    for (size_t member = 0; member < self->shape->members; member++) {
        const char *hidden =
            add_layer(self, member, AE_SECOND_HIDDEN, add_layer(self, member, AE_FIRST_HIDDEN, inputs));
        if (self->shape->outputs[AE_MEANS])
            sum = NODE("Add", sum, add_number_surprise(self, member, hidden));
        if (self->shape->outputs[AE_LOGITS])
            sum = NODE("Add", sum, add_category_surprise(self, member, hidden));
    }
    sum = scaled_by(self, sum, 1 / (double)self->shape->members);
    const char *usual = add_list(self, AE_F32, self->shape->cell_count);
    for (size_t i = 0; i < self->shape->cell_count; i++)
        ae_onnx_set(self->builder, i, self->basis->usual_surprises[self->shape->cells[i].column]);
    return NODE("Sub", sum, total(self, NODE("Mul", self->known_cells, usual)));
}

/* ---- Distances ---- */

/* `nearness` falls as the distance from each of the neighbours rises. */
static const char *add_distance(const score_graph *self, const char *neighbours, const char *nearness,
                                size_t candidates, size_t rank) {
    const char *first = add_list(self, AE_I64, candidates);
    for (size_t i = 0; i < candidates; i++)
        ae_onnx_set(self->builder, i, (double)i);
    rank = ae_min(rank, candidates);
    const char *count = add_whole_number(self, rank),
               *places =
                   ae_onnx_top_places(self->graph, ae_onnx_columns(self->graph, nearness, first), count),
               *place = ae_onnx_columns(self->graph, places,
                                        ae_onnx_scalar(self->builder, AE_I64, (double)rank - 1)),
               *misses =
                   NODE("Mul", NODE("Sub", self->values, NODE("Gather", neighbours, place)), self->known),
               *square =
                   scaled_by(self, total(self, NODE("Mul", misses, misses)), (double)self->shape->cell_count);
    return NODE("Sqrt", NODE("Div", square, total(self, self->known_cells)));
}

static const char *scale_term(const score_graph *self, ae_score_term term, const char *value) {
    value = NODE("Sub", value, ae_onnx_scalar(self->builder, AE_F32, self->basis->centres[term]));
    return scaled_by(self, value, 1 / (self->basis->spreads[term] * AE_SCORE_TERMS));
}

void ae_onnx_add_score(ae_onnx_builder *builder) {
    const ae_model *model = builder->model;
    score_graph state = {builder, builder->graph, &model->masked, .basis = &model->basis}, *self = &state;
    self->zero = ae_onnx_scalar(builder, AE_F32, 0);
    self->one = ae_onnx_scalar(builder, AE_F32, 1);
    self->across = add_whole_number(self, 1);
    add_rows(self);
    const size_t kept = self->basis->neighbour_count, far_candidates = ae_min(kept, AE_FAR_CANDIDATES);
    const char *neighbours = ae_onnx_tensor(builder, "score", "neighbours"),
               *products = scaled_by(self, NODE("Gemm", self->values, neighbours), 2),
               *nearness =
                   NODE("Sub", products, NODE("Gemm", self->known, NODE("Mul", neighbours, neighbours))),
               *score = scale_term(self, AE_SURPRISE, add_surprise(self));
    score = NODE(
        "Add", score,
        scale_term(self, AE_NEAR_DISTANCE, add_distance(self, neighbours, nearness, kept, AE_NEAR_RANK)));
    score = NODE(
        "Add", score,
        scale_term(self, AE_FAR_DISTANCE,
                   add_distance(self, neighbours, nearness, far_candidates, ae_far_rank(far_candidates))));
    if (self->unseen) {
        const char *raised = NODE("Relu", score);
        raised =
            NODE("Add", raised, ae_onnx_scalar(builder, AE_F32, ae_score_of_unseen(&model->calibration)));
        score = NODE("Where", NODE("Greater", self->unseen, self->zero), raised, score);
    }
    ae_onnx_output(self->graph, score, "scores", AE_F32, 1);
}

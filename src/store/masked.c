#include "store/masked.h"

#include "base/memory.h"

enum { NEIGHBOURS, NEIGHBOUR_FOLDS, FINGERPRINTS, FOLDS, USUAL_SURPRISES, CENTRES, SPREADS, BASIS_TENSORS };

static const char *const NAMES[BASIS_TENSORS] = {
    "neighbours", "neighbour_folds", "fingerprints", "folds", "usual_surprises", "centres", "spreads"};

static ae_tensor form_of(const ae_score_basis *basis, const ae_schema *schema, size_t which) {
    return (ae_tensor[BASIS_TENSORS]){
        [NEIGHBOURS] = {AE_F32, 2, {basis->neighbour_count, ae_schema_width(schema)}, NULL},
        [NEIGHBOUR_FOLDS] = {AE_U8, 1, {basis->neighbour_count}, NULL},
        [FINGERPRINTS] = {AE_I32, 1, {basis->seen_count}, NULL},
        [FOLDS] = {AE_U8, 1, {basis->seen_count}, NULL},
        [USUAL_SURPRISES] = {AE_F64, 1, {schema->count}, NULL},
        [CENTRES] = {AE_F64, 1, {AE_SCORE_TERMS}, NULL},
        [SPREADS] = {AE_F64, 1, {AE_SCORE_TERMS}, NULL}}[which];
}

static void point_at(ae_score_basis *basis, void *const *data) {
    *basis = (ae_score_basis){basis->neighbour_count, basis->seen_count,  data[NEIGHBOURS],
                              data[NEIGHBOUR_FOLDS],  data[FINGERPRINTS], data[FOLDS],
                              data[USUAL_SURPRISES],  data[CENTRES],      data[SPREADS]};
}

bool ae_score_basis_add(ae_score_basis *basis, const ae_schema *schema, ae_bundle *tensors, ae_error *error) {
    void *data[BASIS_TENSORS];
    for (size_t i = 0; i < BASIS_TENSORS; i++)
        if (!(data[i] = ae_bundle_add(tensors, form_of(basis, schema, i), error, "score.%s", NAMES[i])))
            return false;
    point_at(basis, data);
    return true;
}

static size_t length_of(const ae_tensor *tensor) {
    return tensor && tensor->rank ? tensor->shape[0] : 0;
}

static bool find_basis(const ae_bundle *tensors, const ae_schema *schema, ae_score_basis *basis) {
    void *data[BASIS_TENSORS];
    basis->neighbour_count = length_of(ae_bundle_find(tensors, "score.%s", NAMES[NEIGHBOURS]));
    basis->seen_count = length_of(ae_bundle_find(tensors, "score.%s", NAMES[FINGERPRINTS]));
    for (size_t i = 0; i < BASIS_TENSORS; i++) {
        const ae_tensor *tensor = ae_bundle_find(tensors, "score.%s", NAMES[i]),
                        form = form_of(basis, schema, i);
        if (!(form.rank == 1 ? ae_tensor_is_vector(tensor, form.type, form.shape[0])
                             : ae_tensor_is_matrix(tensor, form.type, form.shape[0], form.shape[1])))
            return false;
        data[i] = tensor->data;
    }
    point_at(basis, data);
    bool ok = basis->neighbour_count > 0 && basis->neighbour_count <= AE_MAX_KEPT_ROWS;
    for (ae_score_term term = 0; term < AE_SCORE_TERMS; term++)
        ok = ok && basis->spreads[term] > 0;
    return ok;
}

static const ae_tensor *find(const ae_bundle *tensors, size_t member, ae_masked_layer layer,
                             const char *kind) {
    return ae_bundle_find(tensors, "%s.%s", ae_masked_layer_name(member, layer).text, kind);
}

bool ae_has_masked_layers(const ae_bundle *tensors, const ae_masked_shape *shape) {
    bool ok = true;
    for (size_t member = 0; member < shape->members; member++)
        for (ae_masked_layer i = 0; ok && i < AE_MASKED_LAYERS; i++)
            ok = !shape->outputs[i] ||
                 (ae_tensor_is_matrix(find(tensors, member, i, "weight"), AE_F32, shape->outputs[i],
                                      ae_masked_layer_inputs(shape, i)) &&
                  ae_tensor_is_vector(find(tensors, member, i, "bias"), AE_F32, shape->outputs[i]));
    return ok;
}

static bool damaged(ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "is damaged: a tensor of its masked networks is missing or wrong");
}

bool ae_masked_from_tensors(const ae_bundle *tensors, const ae_schema *schema, ae_masked_shape *shape,
                            ae_score_basis *basis, ae_error *error) {
    size_t members = 0;
    while (members < AE_MAX_MEMBERS && find(tensors, members, AE_FIRST_HIDDEN, "bias"))
        members++;
    if (!members)
        return true;
    const size_t units = length_of(find(tensors, 0, AE_FIRST_HIDDEN, "bias"));
    const ae_tensor *knots = ae_bundle_find(tensors, "masked.knots");
    if (!units || !knots || knots->shape[1] < 2 || knots->shape[1] > AE_MAX_RAMPS + 1 ||
        ae_schema_width(schema) > AE_MAX_MASKED_WIDTH ||
        !ae_tensor_is_matrix(knots, AE_F32, schema->features, knots->shape[1]))
        return damaged(error);
    return ae_masked_shape_create(shape, schema, members, units, knots, error) &&
           ((ae_has_masked_layers(tensors, shape) && find_basis(tensors, schema, basis)) || damaged(error));
}

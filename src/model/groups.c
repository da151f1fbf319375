#include "model/groups.h"

#include <stdlib.h>

#include "base/memory.h"

/* Returns the number of groups. */
static size_t list_units(ae_groups *groups, const ae_schema *schema) {
    size_t count = 0;
    for (size_t i = 0; i < ae_window(schema) * schema->count; i++) {
        const ae_column *column = &schema->columns[i % schema->count];
        const size_t first = i / schema->count * schema->features + column->first_feature,
                     width = ae_column_features(column);
        const bool is_group = column->role == AE_CATEGORY,
                   is_bit = !is_group && column->kind == AE_TWO_VALUES;
        if (!width)
            continue;
        for (size_t j = first; j < first + width; j++)
            groups->host_kinds[j] = is_group ? (float)(j + 1) : is_bit ? AE_LOGISTIC_UNIT : AE_GAUSSIAN_UNIT;
        groups->widths[first] = is_group ? (uint32_t)width : 0;
        groups->bit_count += is_bit;
        groups->gaussian_count += !is_group && !is_bit;
        count += is_group;
    }
    return count;
}

static bool write_tables(const ae_groups *groups, ae_queue *queue, ae_error *error) {
    const size_t count = groups->table.columns, units = groups->units;
    uint32_t *table = ae_alloc(AE_GROUP_FIELDS * count + units, sizeof *table, error);
    float *ones = table ? ae_alloc(count + 2 * units, sizeof *ones, error) : NULL;
    if (!ones) {
        free(table);
        return false;
    }
    uint32_t *owners = table + AE_GROUP_FIELDS * count;
    float *gaussians = ones + count, *bits = gaussians + units;
    for (uint32_t j = 0, next = 0; j < units; j++) {
        if (groups->widths[j]) {
            table[AE_GROUP_FIRST * count + next] = j;
            table[AE_GROUP_WIDTH * count + next] = groups->widths[j];
            ones[next++] = 1;
        }
        owners[j] = next - (next > 0);
        gaussians[j] = (float)(groups->host_kinds[j] == AE_GAUSSIAN_UNIT);
        bits[j] = (float)(groups->host_kinds[j] == AE_LOGISTIC_UNIT);
    }
    const bool ok = ae_matrix_write(queue, groups->table, table, error) &&
                    ae_matrix_write(queue, groups->ones, ones, error) &&
                    ae_matrix_write(queue, groups->kinds, groups->host_kinds, error) &&
                    ae_matrix_write(queue, groups->owners, owners, error) &&
                    ae_matrix_write(queue, groups->gaussians, gaussians, error) &&
                    ae_matrix_write(queue, groups->bits, bits, error);
    free(table);
    free(ones);
    return ok;
}

/* A table without categories gets one group of no width, since a matrix needs a column. */
static bool upload(ae_groups *groups, ae_queue *queue, size_t count, ae_error *error) {
    ae_arena_add(&groups->arena, &groups->table, AE_GROUP_FIELDS, ae_max(count, 1));
    ae_arena_add(&groups->arena, &groups->ones, 1, ae_max(count, 1));
    ae_matrix *rows[] = {&groups->kinds, &groups->owners, &groups->gaussians, &groups->bits};
    for (size_t i = 0; i < AE_COUNT(rows); i++)
        ae_arena_add(&groups->arena, rows[i], 1, groups->units);
    return ae_arena_commit(&groups->arena, queue, "the groups of units", error) &&
           write_tables(groups, queue, error);
}

ae_groups *ae_groups_create(ae_queue *queue, const ae_schema *schema, ae_error *error) {
    ae_groups *groups = ae_alloc(1, sizeof *groups, error);
    if (!groups)
        return NULL;
    groups->units = ae_schema_width(schema);
    if ((groups->host_kinds = ae_alloc(groups->units, sizeof *groups->host_kinds, error)) &&
        (groups->widths = ae_alloc(groups->units, sizeof *groups->widths, error)) &&
        upload(groups, queue, list_units(groups, schema), error))
        return groups;
    ae_groups_destroy(groups);
    return NULL;
}

void ae_groups_destroy(ae_groups *groups) {
    if (groups) {
        ae_arena_release(&groups->arena);
        free(groups->host_kinds);
        free(groups->widths);
    }
    free(groups);
}

void ae_groups_reserve(const ae_groups *groups, ae_group_signals *signals, bool draws, ae_arena *workspace,
                       size_t rows) {
    ae_arena_add(workspace, &signals->net_inputs, rows, groups->units);
    ae_arena_add(workspace, &signals->totals, rows, groups->table.columns);
    if (!draws)
        return;
    ae_arena_add(workspace, &signals->means, rows, groups->units);
    ae_arena_add(workspace, &signals->draws, rows, groups->table.columns);
    ae_arena_add(workspace, &signals->choices, rows, groups->table.columns);
    if (groups->gaussian_count)
        ae_arena_add(workspace, &signals->noise, rows, groups->units);
}

void ae_groups_add_means(const ae_groups *groups, const ae_group_signals *signals, ae_matrix targets,
                         ae_matrix means, ae_matrix gradient, bool batched, ae_ops *ops) {
    ae_op op = ae_op_group_means(ae_gathered_columns(signals->totals, groups->owners), signals->net_inputs,
                                 groups->kinds, targets, means, gradient);
    op.batched = batched;
    ae_ops_add(ops, ae_op_store("group totals", ae_group_totals(signals->net_inputs, groups->table),
                                signals->totals));
    ae_ops_add(ops, op);
}

void ae_groups_add_states(const ae_groups *groups, const ae_group_signals *signals, ae_stream stream,
                          ae_matrix states, ae_ops *ops) {
    ae_groups_add_means(groups, signals, AE_NO_MATRIX, signals->means, AE_NO_MATRIX, false, ops);
    ae_ops_add(ops, ae_op_uniform(signals->draws, (ae_stream){stream.seed, AE_DRAW_CHOICES, stream.index}));
    if (groups->gaussian_count)
        ae_ops_add(ops, ae_op_normal(signals->noise,
                                     (ae_stream){stream.seed, AE_DRAW_VISIBLE_NOISE, stream.index}, 1));
    ae_ops_add(ops, ae_op_store("choices", ae_group_choices(signals->means, groups->table, signals->draws),
                                signals->choices));
    ae_ops_add(ops, ae_op_group_states(ae_gathered_columns(signals->choices, groups->owners), signals->means,
                                       groups->kinds, signals->noise, groups->bit_count > 0, stream, states));
}

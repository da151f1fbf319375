/* The units that model a table with categories: a softmax group for each category, a logistic unit for each
 * column with two values, and a Gaussian unit for each other number. */
#ifndef AE_MODEL_GROUPS_H
#define AE_MODEL_GROUPS_H

#include "ops/epilogues.h"
#include "spec/schema.h"

typedef struct {
    size_t units, gaussian_count, bit_count;
    float *host_kinds; /* see AE_GAUSSIAN_UNIT */
    uint32_t *widths;  /* of the group that starts at each unit, or 0 */

    ae_arena arena;
    ae_matrix table, ones;     /* a column for each group */
    ae_matrix kinds, owners;   /* a column for each unit; the second has its group's number */
    ae_matrix gaussians, bits; /* likewise: 1 for a unit of that kind */
} ae_groups;

ae_groups *ae_groups_create(ae_queue *queue, const ae_schema *schema, ae_error *error);
void ae_groups_destroy(ae_groups *groups);

/* What the ops below write on their way. */
typedef struct {
    ae_matrix net_inputs, totals;
    ae_matrix means, draws, choices, noise; /* only if states are drawn */
} ae_group_signals;

void ae_groups_reserve(const ae_groups *groups, ae_group_signals *signals, bool draws, ae_arena *workspace,
                       size_t rows);

/* The units' means from the signals' net inputs. `targets` and `gradient` may be no matrices. */
void ae_groups_add_means(const ae_groups *groups, const ae_group_signals *signals, ae_matrix targets,
                         ae_matrix means, ae_matrix gradient, bool batched, ae_ops *ops);

/* Fills in the signals' means from their net inputs, and draws states. Each group gets exactly one 1. */
void ae_groups_add_states(const ae_groups *groups, const ae_group_signals *signals, ae_stream stream,
                          ae_matrix states, ae_ops *ops);

#endif

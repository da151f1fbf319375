#include "model/transposition.h"

#include "base/memory.h"
#include "ops/epilogues.h"

void ae_transpose_reserve(ae_transpose *transposition, ae_arena *workspace, size_t rows, size_t columns,
                          size_t usual) {
    ae_arena_add(workspace, &transposition->lists.columns, columns, rows);
    ae_arena_add(workspace, &transposition->lists.values, columns, rows);
    ae_arena_add(workspace, &transposition->marks, columns, ae_mark_words(rows));
    transposition->lists.usual = ae_divide_up(rows * usual, columns);
}

void ae_transpose_add(const ae_transpose *transposition, ae_sparse_matrix rows, ae_ops *ops) {
    const ae_source zeros = {.kind = AE_FROM_NOTHING};
    ae_ops_add(ops, ae_op_store("clear", zeros, transposition->marks));
    ae_ops_add(ops, ae_op_store("clear", zeros, ae_matrix_columns(transposition->lists.columns, 0, 1)));
    ae_ops_add(ops, ae_op_mark(rows.columns, transposition->marks));
    ae_ops_add(ops, ae_op_transpose(rows, transposition->marks, transposition->lists));
}

#include "train/state.h"

#include "base/memory.h"

/* This rank's rows of a tensor. */
typedef struct {
    ae_matrix own;
    ae_tensor whole;
    size_t first; /* element */
} piece;

static piece piece_of(ae_state_part part, size_t copy, size_t index) {
    ae_matrix own = *part.layout->members[index];
    own.buffer = part.copies.buffer;
    own.offset += part.copies.offset + copy * part.copies.stride;
    const size_t rows = part.shared ? part.shared->whole_batch : own.rows,
                 before = part.shared ? ae_min(part.shared->rows_before, rows) : 0;
    own.rows = ae_min(own.rows, rows - before);
    return (piece){own, {AE_F32, 2, {rows, own.columns}, NULL}, before * own.columns};
}

bool ae_state_save(ae_queue *queue, ae_state_part part, ae_bundle *tensors, ae_error *error) {
    for (size_t copy = 0; copy < part.copies.rows; copy++)
        for (size_t i = 0; i < part.layout->count; i++) {
            const piece member = piece_of(part, copy, i);
            float *host = ae_bundle_add(tensors, member.whole, error, "%s.%zu.%zu", part.name, copy, i);
            if (!host ||
                (member.own.rows && !ae_matrix_read(queue, member.own, host + member.first, error)) ||
                (part.shared && !ae_communicator_add(&part.shared->compute->communicator, host,
                                                     ae_tensor_count(&member.whole), AE_F32, error)))
                return false;
        }
    return true;
}

bool ae_state_restore(ae_queue *queue, ae_state_part part, const ae_bundle *tensors, ae_error *error) {
    for (size_t copy = 0; copy < part.copies.rows; copy++)
        for (size_t i = 0; i < part.layout->count; i++) {
            const piece member = piece_of(part, copy, i);
            const ae_tensor *tensor = ae_bundle_find(tensors, "%s.%zu.%zu", part.name, copy, i);
            if (!tensor || tensor->type != AE_F32 || tensor->rank != 2 ||
                tensor->shape[0] != member.whole.shape[0] || tensor->shape[1] != member.whole.shape[1])
                return ae_fail(error, AE_BAD_INPUT,
                               "the checkpoint's tensor %s.%zu.%zu does not fit this network", part.name,
                               copy, i);
            if (member.own.rows &&
                !ae_matrix_write(queue, member.own, (const float *)tensor->data + member.first, error))
                return false;
        }
    return true;
}

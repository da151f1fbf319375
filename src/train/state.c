#include "train/state.h"

static ae_matrix member_of(ae_state_part part, size_t copy, size_t index) {
    ae_matrix member = *part.layout->members[index];
    member.buffer = part.copies.buffer;
    member.offset += copy * part.copies.stride;
    return member;
}

bool ae_state_save(ae_queue *queue, ae_state_part part, ae_bundle *tensors, ae_error *error) {
    for (size_t copy = 0; copy < part.copies.rows; copy++)
        for (size_t i = 0; i < part.layout->count; i++) {
            const ae_matrix member = member_of(part, copy, i);
            void *host = ae_bundle_add(tensors, (ae_tensor){AE_F32, 2, {member.rows, member.columns}, NULL},
                                       error, "%s.%zu.%zu", part.name, copy, i);
            if (!host || !ae_matrix_read(queue, member, host, error))
                return false;
        }
    return true;
}

bool ae_state_restore(ae_queue *queue, ae_state_part part, const ae_bundle *tensors, ae_error *error) {
    for (size_t copy = 0; copy < part.copies.rows; copy++)
        for (size_t i = 0; i < part.layout->count; i++) {
            const ae_matrix member = member_of(part, copy, i);
            const ae_tensor *tensor = ae_bundle_find(tensors, "%s.%zu.%zu", part.name, copy, i);
            if (!tensor || tensor->type != AE_F32 || tensor->rank != 2 || tensor->shape[0] != member.rows ||
                tensor->shape[1] != member.columns)
                return ae_fail(error, AE_BAD_INPUT,
                               "the checkpoint's tensor %s.%zu.%zu does not fit this network", part.name,
                               copy, i);
            if (!ae_matrix_write(queue, member, tensor->data, error))
                return false;
        }
    return true;
}

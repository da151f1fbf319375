/* The clblast engine's kernel. A work item covers `span` columns of one row. CLBlast has already written a
 * product's sums to `product`, with padded rows. */

kernel void run_op(PLAN_ARGUMENTS, uint index, uint step, uint span, global float *product) {
    global const ae_record *op = records + index;
    const buffers all = PLAN_BUFFERS;
    const uint spans = divide_up(op->columns, span);
    const uint row = get_global_id(0) / spans, column = get_global_id(0) % spans * span;
    const matrix sums = {product, divide_up(op->columns, AE_ROW_ALIGN) * AE_ROW_ALIGN};
    run_rectangle(op, &all, steps + step, sums, (uint2)(row, row + 1), (uint2)(column, column + span));
}

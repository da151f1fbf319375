/* The host's choices for GPUs, which need no GPU to test. */
#include "engine/gpu/variants.h"

#include "check/cases.h"
#include "engine/gpu/geometry.h"
#include "support.h"

/* A plan of one product, on a card with an H100's multiprocessors. */
static ae_device_plan *product_plan(cl_uint capability, ae_precision precision, ae_case_size size,
                                    bool is_gradient) {
    ae_device *device = scratch(1, sizeof *device);
    ae_compute *compute = scratch(1, sizeof *compute);
    ae_record *record = scratch(1, sizeof *record);
    ae_device_plan *plan = scratch(1, sizeof *plan);
    device->info =
        (ae_device_info){.kind = AE_DEVICE_GPU, .compute_units = 132, .nvidia_capability = capability};
    compute->queue.device = device;
    *record = (ae_record){AE_FROM_PRODUCT,
                          1,
                          is_gradient,
                          .rows = (ae_word)size.rows,
                          .columns = (ae_word)size.columns,
                          .depth = (ae_word)size.depth,
                          .inputs = is_gradient ? 3 : 1,
                          .outputs = is_gradient ? 3 : 1};
    *plan = (ae_device_plan){compute, precision, .ops.count = 1, .records = record};
    return plan;
}

TESTS(the_check_reaches_every_large_tile, 4) {
    const bool hopper = _i % 2;
    unsigned reached = 0; /* bit N is a tile of N blocks */
    for (const ae_check_size *test = AE_CHECK_SIZES; test < AE_CHECK_SIZES + AE_CHECK_SIZE_COUNT; test++) {
        ae_device_plan *plan = product_plan(hopper ? 90 : 80, AE_BF16, test->size, _i / 2);
        plan->compute->most_groups = test->groups;
        const ae_gpu_variant *variant = ae_gpu_variant_for(plan);
        const ae_tile_shape tile = variant->tile_of(plan, plan->records);
        ck_assert(variant->large_batch == (test->groups > 0));
        ck_assert(test->size.rows % tile.rows && test->size.columns % tile.columns);
        if (variant->large_batch)
            reached |= 1U << (tile.rows / WIDE_BLOCK_SIDE * (tile.columns / WIDE_BLOCK_SIDE));
    }
    ck_assert_uint_eq(reached, 1U << 1 | 1U << 2 | 1U << 4 | (hopper ? 1U << 6 | 1U << 8 : 0));
}

TESTS(after_a_refusal_hopper_gets_the_kernels_of_other_cards, 2) {
    const ae_case_size size = {_i ? 1000 : 100, 1000, 784};
    ae_device_plan *plan = product_plan(90, AE_BF16, size, false);
    ck_assert(ae_gpu_variant_for(plan)->needs_sm_90a);
    plan->compute->sm_90a_refused = true;
    ck_assert(!ae_gpu_variant_for(plan)->needs_sm_90a);
    ck_assert(ae_gpu_variant_for(plan)->large_batch == _i);
    ck_assert_ptr_eq(ae_gpu_variant_for(plan), ae_gpu_variant_for(product_plan(89, AE_BF16, size, false)));
}

TEST(another_makers_gpu_offers_the_fused_engine_in_fp32_if_its_limits_allow) {
    ae_device_info info = {.kind = AE_DEVICE_GPU, .local_memory = 65536, .largest_group = 256};
    ck_assert(ae_device_offers(&info, AE_ENGINE_FUSED, AE_FP32));
    ck_assert(!ae_device_offers(&info, AE_ENGINE_FUSED, AE_BF16));
    info.largest_group = 128;
    ck_assert(!ae_device_offers(&info, AE_ENGINE_FUSED, AE_FP32));
    info = (ae_device_info){.kind = AE_DEVICE_GPU, .local_memory = 32768, .largest_group = 1024};
    ae_compute compute;
    REFUSED(ae_compute_open(&compute, &info, (ae_compute_options){.engine = AE_ENGINE_FUSED}, &error),
            "38 KiB of local memory");
}

TEST(another_makers_gpu_gets_clblast_unless_it_asks) {
    ae_device_info info = *ae_compute_device(open_compute(FUSED_AS_GPU));
    info.nvidia_capability = 0;
    for (int asks = 0; asks < 2; asks++) {
        ae_compute *compute = scratch(1, sizeof *compute);
        OK(ae_compute_open(
            compute, &info,
            (ae_compute_options){asks ? AE_ENGINE_FUSED : AE_ENGINE_AUTO, .precision = AE_FASTEST}, &error));
        ck_assert_str_eq(ae_compute_engine_name(compute), asks ? "fused" : "clblast");
        ck_assert_int_eq(compute->precision, AE_FP32);
    }
}

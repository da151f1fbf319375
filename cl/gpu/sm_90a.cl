/* What Hopper adds: more local memory, and bulk copies into it.
 *
 * The compiler does not know the target sm_90a, so the lines that need it are comments in its
 * output until src/device/sm_90a.c takes the mark off them. */

#define SM_90A(text) "//sm_90a " text "\n"
#define QUOTE(text) #text

/* The first build is wanted only for its text. With this at the kernel's start, its assembler finds all the
 * rest unreachable, and takes no time. The edit takes the line out. */
#define SKIP_FIRST_ASSEMBLY() __asm__ volatile("exit; //before sm_90a\n")

/* Sets `address` to that of new local memory, which may go past OpenCL's 48 KB. `bytes` is a plain number. */
#define DECLARE_LOCAL_MEMORY(address, bytes)                                                                 \
    __asm__ volatile(                                                                                        \
        "mov.u32 %0, 0;\n" SM_90A("{ .shared .align 16 .b8 more[" QUOTE(bytes) "]; mov.u32 %0, more; }")     \
        : "=r"(address))

/* A bulk copy brings whole blocks into local memory, and reports to an mbarrier there. Each phase of such a
 * barrier ends when one work item has said how many bytes to expect, and those have arrived. */
INLINE void open_mbarrier(uint mbarrier) {
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;"
                     :
                     : "r"(mbarrier)
                     : "memory");
}

INLINE void expect_bytes(uint mbarrier, uint bytes) {
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :
                     : "r"(mbarrier), "r"(bytes)
                     : "memory");
}

/* Goes between plain loads or stores and the copies that touch the same memory. Without its suffixes, the
 * fence would wait for the whole GPU. */
INLINE void fence_copies(void) {
    __asm__ volatile("fence.proxy.async.global; fence.proxy.async.shared::cta;" : : : "memory");
}

INLINE void copy_block(uint to, global const element *from, uint mbarrier) {
    __asm__ volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                     :
                     : "r"(to), "l"(from), "r"((uint)BLOCK_BYTES), "r"(mbarrier)
                     : "memory");
}

/* Each try sleeps in the hardware for a while. After one failure the run is lost, so later waits are cut
 * short. */
INLINE void await_copies(uint mbarrier, uint parity, volatile global uint *failures) {
    _Pragma("unroll 1") for (uint tries = 1;; tries++) {
        uint arrived;
        __asm__ volatile(
            "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
            : "=r"(arrived)
            : "r"(mbarrier), "r"(parity)
            : "memory");
        if (arrived)
            break;
        if (tries == 1 << 16 || (tries % 64 == 0 && failures[COPY_TIMED_OUT])) {
            failures[COPY_TIMED_OUT] = 1;
            break;
        }
    }
}

/* A queue of memory that will soon be needed. A micro-kernel prefetches a little of it for each square that
 * it multiplies, so that memory works while the multipliers do. */

#define LINE_FLOATS 16
#define RUN_FLOATS (4 * LINE_FLOATS)
#define MOST_RUNS 4096

typedef struct {
    global const float *runs[MOST_RUNS];
    uint count, done;
    uint due, pace; /* in 256ths of a run */
} prefetch_queue;

INLINE void prefetch_line(global const float *address) {
#ifdef __x86_64__
    __asm__ volatile("prefetcht1 (%0)" : : "r"(address));
#else
    prefetch(address, LINE_FLOATS);
#endif
}

/* What does not fit is left to the processor. */
INLINE void queue_floats(prefetch_queue *queue, global const float *first, uint floats) {
    const uint count = queue->count, added = min(divide_up(floats, RUN_FLOATS), MOST_RUNS - count);
    _Pragma("clang loop vectorize(disable) unroll(disable)") for (size_t i = 0; i < added; i++) {
        queue->runs[count + i] = first + i * RUN_FLOATS;
    }
    queue->count = count + added;
}

/* Spreads the queue over this many calls of prefetch_some. */
INLINE void pace_queue(prefetch_queue *queue, uint calls) {
    queue->done = queue->due = 0;
    queue->pace = divide_up(256 * queue->count, calls);
}

INLINE void prefetch_some(prefetch_queue *queue) {
    queue->due += queue->pace;
    const uint end = min(queue->due / 256, queue->count);
    _Pragma("nounroll") for (size_t run = queue->done; run < end; run++) {
        global const float *first = queue->runs[run];
        UNROLL for (uint i = 0; i < RUN_FLOATS; i += LINE_FLOATS) {
            prefetch_line(first + i);
        }
    }
    queue->done = end;
}

/* What this program has compiled in, and what each epilogue needs. The defines come from src/ops/traits.c. */

#define HAS(set, member) ((bool)((set) >> (member) & 1))

/* False at compile time if the program lacks the member, so that its code is dropped. */
#define IS(set, value, member) ((bool)(HAS(set, member) && (value) == (member)))

/* These are constants where `kind` is. */
INLINE bool is_update(uint kind) {
    return HAS(UPDATING_EPILOGUES, kind);
}

INLINE bool may_draw(uint kind) {
    return HAS(DRAWING_EPILOGUES, kind);
}

INLINE uint most_inputs(uint kind) {
    return (uint)(MOST_INPUTS >> 2 * kind) & 3;
}

INLINE uint most_outputs(uint kind) {
    return (uint)(MOST_OUTPUTS >> 2 * kind) & 3;
}

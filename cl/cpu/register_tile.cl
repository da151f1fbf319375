/* A strip times a panel, with all its sums in vector registers. The micro-kernel gives multiply_add. */

/* Takes the first `count` words, or that many from the list. */
INLINE void multiply_panel(floatv *sums, uint start, const floatv *packed_strip, const ushort *list,
                           const floatv *panel, uint count, bool transposed, bool listed) {
    const float *strip = (const float *)packed_strip;
    const uint row_pitch = transposed ? 1 : BLOCK_WORDS, word_pitch = transposed ? LANES : 1;
    floatv tile[STRIP_ROWS][PANEL_VECTORS];
#define EACH_SUM UNROLL for (uint i = 0; i < STRIP_ROWS; i++) UNROLL for (uint j = 0; j < PANEL_VECTORS; j++)
    if (start == FROM_ZERO) {
        EACH_SUM tile[i][j] = 0;
    } else {
        const float sign = start == FROM_SUMS ? 1 : -1;
        EACH_SUM tile[i][j] = sign * sums[i * SUMS_PITCH + j];
    }
    _Pragma("unroll 4") for (size_t n = 0; n < count; n++) {
        const size_t word = listed ? list[n] : n;
        floatv b[PANEL_VECTORS];
        UNROLL for (uint j = 0; j < PANEL_VECTORS; j++) {
            b[j] = panel[word * PANEL_VECTORS + j];
        }
#ifdef __x86_64__
        /* Without this the compiler may load all of a's values before b's, and spill sums to hold them. */
        __asm__ volatile("" : : : "memory");
#endif
        EACH_SUM tile[i][j] =
            multiply_add(tile[i][j], (floatv)strip[i * row_pitch + word * word_pitch], b[j]);
    }
    EACH_SUM sums[i * SUMS_PITCH + j] = tile[i][j];
#undef EACH_SUM
}

/* This stays out of line, so that the register tile has every register to itself. */
APART void multiply_strip(floatv *sums, uint start, const floatv *packed_strip, const ushort *list,
                          const floatv *panel, uint count, bool transposed, bool listed) {
    if (transposed && listed)
        multiply_panel(sums, start, packed_strip, list, panel, count, true, true);
    else if (transposed)
        multiply_panel(sums, start, packed_strip, list, panel, count, true, false);
    else if (listed)
        multiply_panel(sums, start, packed_strip, list, panel, count, false, true);
    else
        multiply_panel(sums, start, packed_strip, list, panel, count, false, false);
}

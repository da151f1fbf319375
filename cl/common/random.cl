/* Random numbers counted by step, row and unit. src/base/random.c draws the same words on the host. */

INLINE uint4 draw_quad(const ae_epilogue *epilogue, const ae_step *step, uint row, uint quad) {
    const threefry4x32_ctr_t counter = {{quad, row, step->counter[0], step->counter[1]}};
    const threefry4x32_key_t key = {{epilogue->key[0], epilogue->key[1], epilogue->key[2], epilogue->key[3]}};
    const threefry4x32_ctr_t drawn = threefry4x32_R(20, counter, key);
    return (uint4)(drawn.v[0], drawn.v[1], drawn.v[2], drawn.v[3]);
}

/* In [0, 1), for the units from `column` on. */
INLINE floatv draw_uniform(const ae_epilogue *epilogue, const ae_step *step, uint row, uint column) {
#define QUAD(i) draw_quad(epilogue, step, row, column / 4 + (i))
#if LANES == 16
    const uintv words = (uintv)(QUAD(0), QUAD(1), QUAD(2), QUAD(3));
#elif LANES == 8
    const uintv words = (uintv)(QUAD(0), QUAD(1));
#else
    const uintv words = QUAD(0);
#endif
#undef QUAD
    return convert_floatv(as_intv(words >> 8)) * 0x1p-24f;
}

/* Box-Muller: a pair of draws gives the cosine to the even unit and the sine to the odd one. */
INLINE floatv to_normal(floatv uniform) {
    floatv radius, angle;
    radius.even = radius.odd = uniform.even;
    angle.even = 2 * uniform.odd;
    angle.odd = 2 * uniform.odd - 0.5f;
    return sqrt(-2 * log(radius + 0x1p-24f)) * cospi(angle);
}

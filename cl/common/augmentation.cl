/* Pictures that are shifted and flipped at random, as ae_picture_changes says. */

INLINE int draw_shift(ae_picture_changes changes, global const float *draws, uint which) {
    const int most = draws[AE_SHIFTS] < changes.share ? (int)changes.shift : 0;
    return min((int)(draws[which] * (2 * most + 1)), 2 * most) - most;
}

INLINE floatv augment_picture(DESCRIBED const ae_record *op, global const float *picture,
                              global const float *draws, uint column) {
    const ae_picture_changes changes = op->parameters.pictures;
    const int height = changes.height, width = changes.width, channels = op->columns / (height * width);
    const int across = draw_shift(changes, draws, AE_SHIFT_ACROSS),
              down = draw_shift(changes, draws, AE_SHIFT_DOWN);
    const bool mirrored = changes.flips >> AE_FLIP_ACROSS & 1 && draws[AE_FLIP_ACROSS] < 0.5f,
               upturned = changes.flips >> AE_FLIP_DOWN & 1 && draws[AE_FLIP_DOWN] < 0.5f;
    int channel = column % channels, x = column / channels % width, y = column / channels / width;
    lane_array moved;
    for (uint lane = 0; lane < LANES; lane++) {
        const int from_x = (mirrored ? width - 1 - x : x) - across,
                  from_y = (upturned ? height - 1 - y : y) - down;
        const bool inside = from_x >= 0 && from_x < width && from_y >= 0 && from_y < height;
        moved.lanes[lane] = inside ? picture[(from_y * width + from_x) * channels + channel] : 0;
        channel = channel + 1 < channels ? channel + 1 : 0;
        x += channel == 0;
        y += x == width;
        x = x == width ? 0 : x;
    }
    return moved.vector;
}

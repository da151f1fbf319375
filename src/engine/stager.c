#include "engine/stager.h"

#include "base/memory.h"

/* A part must outlast the waking of its thread, and a few threads fill the memory bus. */
enum { LEAST_PART_BYTES = 1 << 19, MOST_PARTS = 8 };

static size_t parts_for(size_t bytes, size_t most) {
    return ae_max(ae_min(bytes / LEAST_PART_BYTES, most), 1);
}

bool ae_stager_open(ae_stager *stager, ae_compute *compute, const ae_row_source *source, size_t most,
                    size_t pitch, ae_error *error) {
    const size_t bytes = ae_times(most, pitch);
    /* A CPU's cores are busy with the kernels. Threads and pinning pay only over many blocks. */
    const bool hurries = !ae_compute_on_cpu(compute) && !source->read_once && most < source->count;
    const size_t parts = hurries ? parts_for(bytes, ae_min(ae_processor_count(), MOST_PARTS)) : 1;
    *stager = (ae_stager){.compute = compute, .pitch = pitch};
    if (!(stager->parts = ae_alloc(parts, sizeof *stager->parts, error)))
        return false;
    while (stager->part_count < parts)
        if (!(stager->parts[stager->part_count++].scratch = ae_alloc(source->columns, sizeof(double), error)))
            return false;
    return ae_pinned_create(&stager->memory, &compute->queue, bytes, hurries, error);
}

void ae_stager_close(ae_stager *stager) {
    for (size_t i = 0; i < stager->part_count; i++) {
        ae_worker_close(&stager->parts[i].worker);
        free(stager->parts[i].scratch);
    }
    free(stager->parts);
    if (stager->compute)
        ae_pinned_release(&stager->memory, &stager->compute->queue);
    *stager = (ae_stager){0};
}

static void read_part(void *user) {
    const ae_stager_part *part = user;
    part->source->reader(part->source->user, part->numbers, part->count, part->staged, part->pitch,
                         part->scratch);
}

const void *ae_stager_read(const ae_stager *stager, const ae_row_source *source, const uint32_t *numbers,
                           size_t count) {
    const size_t parts = parts_for(count * stager->pitch, stager->part_count);
    for (size_t i = 0; i < parts; i++) {
        ae_stager_part *part = &stager->parts[i];
        const size_t first = count * i / parts;
        part->source = source;
        part->numbers = numbers + first;
        part->count = count * (i + 1) / parts - first;
        part->pitch = stager->pitch;
        part->staged = (char *)stager->memory.bytes + first * stager->pitch;
        if (i + 1 < parts)
            ae_worker_start(&part->worker, read_part, part);
        else
            read_part(part);
    }
    for (size_t i = 0; i < parts; i++)
        ae_worker_wait(&stager->parts[i].worker);
    return stager->memory.bytes;
}

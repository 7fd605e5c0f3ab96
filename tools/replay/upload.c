/* Copies captured memory to the device. */
#include "replay/replay.h"

/* Chunks that follow each other in the store go in one copy. */
lw_status upload_chunks(replay *r, size_t region, blob chunks, device_place to) {
    const u64 bytes = r->kernel->regions.items[region].bytes;
    for (u64 start = 0, end; start < bytes; start = end) {
        const char *from = chunk_at(r->kernel, chunks, start / CHUNK_BYTES);
        for (end = start + CHUNK_BYTES;
             end < bytes && chunk_at(r->kernel, chunks, end / CHUNK_BYTES) == from + (end - start);)
            end += CHUNK_BYTES;
        TRY(lw_write(r->device, to.memory, to.offset + start, from, min_u64(end, bytes) - start));
    }
    return LW_OK;
}

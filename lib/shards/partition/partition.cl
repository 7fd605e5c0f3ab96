/* Orders a rank's indices by bucket, in two passes: one counts, and one places.
 *
 * The order within a bucket depends on timing. No result does, and that spares the ranking votes
 * and the scan of a stable sort. */

typedef UNSIGNED_OF(SENT_KEY_BYTES) sent_key; /* a row's number in its shard */

#define PARTITION_PARAMETERS                                                               \
    CALL_PARAMETERS, const partition_arguments part, BUFFER ledger_memory, BUFFER indices, \
        BUFFER keys_memory, BUFFER merging_memory, BUFFER destinations_memory,             \
        BUFFER by_destination_memory SCRATCH_PARAMETER
#define LEDGER ((GLOBAL ledger *)ledger_memory)
#define LEADERS ((GLOBAL u32 *)merging_memory)
#define DESTINATIONS ((GLOBAL u32 *)destinations_memory)
/* Keys that carry values are not merged, and need no positions, so the values take those buffers.
 */
#define POSITIONS ((GLOBAL u32 *)by_destination_memory)
#define GIVEN_WORDS ((const GLOBAL u32 *)(merging_memory + call.data.at))
#define CARRIED_WORDS ((GLOBAL u32 *)by_destination_memory)
#define TILE (STREAM_THREADS * ITEMS)

/* Unrolled, a thread's items stay in registers. A CPU's block is one thread with the whole tile. */
#if SERIAL_BLOCKS
#define EACH_ITEM(k) for (u32 k = 0; k < ITEMS; k++)
#else
#define EACH_ITEM(k) \
    UNROLLED         \
    for (u32 k = 0; k < ITEMS; k++)
#endif
#define EACH_BY_THREAD(i, count) for (u32 i = thread_id(); i < (count); i += STREAM_THREADS)

/* The finaliser of MurmurHash3. hash64 takes twice the instructions, and every index needs this. */
DEVICE u32 hash_of(table_key key) {
    u32 hash = (u32)key + (u32)((u64)key >> 32) * 0x9e3779b9U;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

DEVICE u32 bucket_of(const partition_arguments part, u32 hash, u32 owner) {
    const u32 slice = hash >> 1 >> (31 - part.slice_bits);
    return (slice * part.pieces >> part.slice_bits) * part.ranks + owner;
}

/* Finds the key and the owner of each of this thread's indices in a tile. The key is NO_KEY where
 * nothing is to be sent. Returns whether this thread met a bad index. */
DEVICE bool load_tile(const call_arguments call, const partition_arguments part, BUFFER indices,
                      const GLOBAL u32 *leaders, const LOCAL table_key *starts, u32 first,
                      table_key *keys, u32 *owners) {
    const u32 own = first + thread_id(), last = (u32)call.count - 1;
    bool bad = false;
    EACH_ITEM(k) {
        keys[k] = key_at(call, indices, min(own + k * STREAM_THREADS, last));
    }
    EACH_ITEM(k) {
        bad |= keys[k] == NO_KEY;
        if (own + k * STREAM_THREADS > last) keys[k] = NO_KEY;
        owners[k] = 0;
    }
    if (part.is_merged) EACH_ITEM(k) {
            const u32 position = own + k * STREAM_THREADS;
            if (leaders[min(position, last)] != position) keys[k] = NO_KEY;
        }
    /* The last shard that starts at or before the key. That passes over the empty ones. */
    ROLLED
    for (u32 step = part.padded_ranks / 2; step; step /= 2)
        EACH_ITEM(k) {
            if (starts[owners[k] + step] <= keys[k]) owners[k] += step;
        }
    return bad;
}

DEVICE void load_starts(const partition_arguments part, const GLOBAL ledger *from,
                        LOCAL table_key *starts) {
    EACH_BY_THREAD(rank, part.padded_ranks) {
        starts[rank] = (table_key)from->starts[rank];
    }
}

/* Also checks the indices, and samples their rows. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) count_buckets(PARTITION_PARAMETERS) {
    const u32 buckets = part.pieces * part.ranks, count = (u32)call.count;
    LOCAL table_key *starts = (LOCAL table_key *)SPACE;
    LOCAL u32 *sample = (LOCAL u32 *)(starts + part.padded_ranks), *counts = sample + SAMPLE_WORDS;
    load_starts(part, LEDGER, starts);
    EACH_BY_THREAD(i, SAMPLE_WORDS + buckets) {
        sample[i] = 0;
    }
    sync_block();
    FOR_EACH_SPAN(first, TILE, count) {
        table_key keys[ITEMS];
        u32 owners[ITEMS];
        if (load_tile(call, part, indices, LEADERS, starts, (u32)first, keys, owners))
            report_bad_index(call, errors, indices, first + thread_id(), STREAM_THREADS,
                             min((u32)first + TILE, count));
        EACH_ITEM(k) {
            if (keys[k] == NO_KEY) continue;
            const u32 hash = hash_of(keys[k]);
            shared_add(&counts[bucket_of(part, hash, owners[k])], 1);
            if (hash & part.sample_mask) continue;
            const u32 bit = (u32)hash64(hash) % (32 * SAMPLE_WORDS);
            atomic_or(&sample[bit / 32], 1U << bit % 32);
        }
    }
    sync_block();
    EACH_BY_THREAD(i, SAMPLE_WORDS) {
        if (sample[i]) atomic_or(&LEDGER->counted.sample[i], sample[i]);
    }
    EACH_BY_THREAD(i, buckets) {
        if (counts[i]) atomic_add(&LEDGER->counted.counts[i], counts[i]);
    }
}

/* A block orders one tile in shared memory, so that each bucket's keys are written side by side. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) place_keys(PARTITION_PARAMETERS) {
    const u32 buckets = part.pieces * part.ranks, first = (u32)get_group_id(0) * TILE;
    LOCAL sent_key *ordered = (LOCAL sent_key *)SPACE;
    LOCAL u16 *ordered_buckets = (LOCAL u16 *)(ordered + TILE);
    LOCAL table_key *starts = (LOCAL table_key *)(ordered_buckets + TILE);
    /* For each bucket: its count and later its start in the tile, and its destinations less that
     * start. */
    LOCAL u32 *in_tile = (LOCAL u32 *)(starts + part.padded_ranks),
              *to_destination = in_tile + buckets;
    load_starts(part, LEDGER, starts);
    EACH_BY_THREAD(bucket, buckets) {
        in_tile[bucket] = 0;
    }
    if (thread_id() == 0) HEADER[HEADER_FREE] = 0;
    sync_block();

    table_key keys[ITEMS];
    u32 places[ITEMS]; /* first the owner; then the bucket, above the key's number within it */
    load_tile(call, part, indices, LEADERS, starts, first, keys, places);
    EACH_ITEM(k) {
        if (keys[k] == NO_KEY) continue;
        const u32 bucket = bucket_of(part, hash_of(keys[k]), places[k]);
        keys[k] -= starts[places[k]];
        places[k] = bucket << 16 | shared_add(&in_tile[bucket], 1);
    }
    sync_block();
    EACH_BY_THREAD(bucket, buckets) {
        const u32 count = in_tile[bucket];
        if (!count) continue;
        const u32 destination = atomic_add(&LEDGER->counted.counts[bucket], count);
        const u32 start = shared_add(&HEADER[HEADER_FREE], count);
        in_tile[bucket] = start, to_destination[bucket] = destination - start;
    }
    sync_block();
    EACH_ITEM(k) {
        if (keys[k] == NO_KEY) continue;
        const u32 bucket = places[k] >> 16, at = in_tile[bucket] + (places[k] & 0xffff);
        const u32 position = first + k * STREAM_THREADS + thread_id(),
                  destination = to_destination[bucket] + at;
        ordered[at] = (sent_key)keys[k], ordered_buckets[at] = (u16)bucket;
        if (part.writes_destinations) DESTINATIONS[position] = destination;
        if (part.writes_positions) POSITIONS[destination] = position;
        places[k] = at;
    }
    sync_block();
    const u32 present = HEADER[HEADER_FREE];
    EACH_BY_THREAD(at, present) {
        ((GLOBAL sent_key *)keys_memory)[to_destination[ordered_buckets[at]] + at] = ordered[at];
    }

    /* The values follow through the same space, a word at a time. Every index then has a key. */
    LOCAL u32 *ordered_words = (LOCAL u32 *)ordered;
    for (u32 word = 0; word < part.carried_words; word++) {
        u32 words[ITEMS];
        EACH_ITEM(k) {
            const u64 position = first + min(k * STREAM_THREADS + thread_id(), present - 1);
            words[k] = GIVEN_WORDS[position * part.carried_words + word];
        }
        sync_block();
        EACH_ITEM(k) {
            if (k * STREAM_THREADS + thread_id() < present) ordered_words[places[k]] = words[k];
        }
        sync_block();
        EACH_BY_THREAD(at, present) {
            const u64 destination = to_destination[ordered_buckets[at]] + at;
            CARRIED_WORDS[destination * part.carried_words + word] = ordered_words[at];
        }
    }
}

/* For a plan. A bad index becomes -1. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) copy_keys(PARTITION_PARAMETERS) {
    FOR_EACH_ELEMENT(position, call.count) {
        ((GLOBAL table_key *)keys_memory)[position] = key_at(call, indices, position);
    }
}

/* Fills call.count 64-bit words. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) fill(PARTITION_PARAMETERS) {
    FOR_EACH_ELEMENT(word, call.count) {
        ((GLOBAL u64 *)(keys_memory + call.data.at))[word] = part.filler;
    }
}

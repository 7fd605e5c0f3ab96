/* Picks a leader for each row that a rank's indices name, with a hash table. A seat of that table
 * holds its leader's position, so that 32-bit atomics serve keys of any size. */

#define EMPTY_SEAT (~0U)

/* A seat changes only once, so a cached copy will do, and a hot row's is then read from L1. */
#if PTX_LEVEL
#define peek_at_seat(seat) load_global(seat)
#else
#define peek_at_seat(seat) atomic_peek(seat)
#endif

KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) pick_leaders(PARTITION_PARAMETERS) {
    GLOBAL u32 *seats = (GLOBAL u32 *)(merging_memory + part.seats_at);
    FOR_EACH_ELEMENT(position, call.count) {
        const table_key key = key_at(call, indices, position);
        u32 leader;
        for (u64 probe = hash64(key);; probe++) {
            GLOBAL u32 *seat = &seats[probe & part.seat_mask];
            leader = peek_at_seat(seat);
            if (leader == EMPTY_SEAT) leader = atomic_cmpxchg(seat, EMPTY_SEAT, (u32)position);
            if (leader == EMPTY_SEAT || key_at(call, indices, leader) == key) break;
        }
        LEADERS[position] = leader == EMPTY_SEAT ? (u32)position : leader;
    }
}

/* After place_keys, which gave destinations only to the leaders. */
KERNEL_OF(STREAM_THREADS, STREAM_RESIDENT) follow_leaders(PARTITION_PARAMETERS) {
    FOR_EACH_ELEMENT(position, call.count) {
        const u32 leader = LEADERS[position];
        if (leader != position) DESTINATIONS[position] = DESTINATIONS[leader];
    }
}

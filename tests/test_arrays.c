/* From the instructions of machine code, which have no names, to the arrays of the source. */
#include "recording/arrays.h"
#include "support/testing.h"

START_TEST(the_turns_of_an_unrolled_loop_share_their_array) {
    enum { STORING_LINE = 20, TURNS = 4, TURN_BYTES = 1024 };
    char files[1][PATH_BYTES] = {"/proc/self/cwd/tests/programs/cuda_scenarios.cu"};
    const captured_launch captured = {.api = API_CUDA};
    const captured_kernel kernel = {"transpose_tiled", .launch = &captured, .store = ""};
    observed_site sites[TURNS + 1];
    for (u64 i = 0; i <= TURNS; i++) {
        /* The last has no line, and lies past the others. */
        const u64 lowest = (i < TURNS ? TURNS - 1 - i : i) * TURN_BYTES;
        sites[i] = (observed_site){i,
                                   SPACE_SHARED,
                                   ACCESS_STORE,
                                   sizeof(float),
                                   .line = i < TURNS ? STORING_LINE : 0,
                                   .lowest = lowest,
                                   .highest = lowest + TURN_BYTES - sizeof(float)};
    }
    observed_launch launch = {
        &kernel, {.file_count = 1, .site_count = TURNS + 1, .files = files, .sites = sites}};
    arena *memory = arena_create();
    find_arrays(memory, &launch);
    ck_assert_uint_eq(launch.arrays.count, 2);
    const launch_array *tile = &launch.arrays.items[0];
    ck_assert_str_eq(tile->name, "tile");
    ck_assert_uint_eq(tile->start, 0);
    ck_assert_uint_eq(tile->end, (u64)TURNS * TURN_BYTES);
    ck_assert_str_eq(launch.arrays.items[1].name, "shared memory");
    arena_release(memory);
}

void arrays_suite(TCase *tests) {
    ADD(the_turns_of_an_unrolled_loop_share_their_array);
}

/* Counts bytes by value, then looks each byte's count up.
 * Build: cc examples/histogram.c -Iinclude -Lbuild -llanewise -Wl,-rpath,build */
#include <lanewise.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void check(lw_status status) {
    if (status == LW_OK) return;
    fprintf(stderr, "%s\n", lw_error_message());
    exit(1);
}

static lw_array new_array(lw_device *device, size_t length) {
    lw_array array = {.length = length, .type = LW_INT32};
    check(lw_allocate(device, length * sizeof(int32_t), &array.memory));
    return array;
}

int main(void) {
    enum { LENGTH = 11 };
    int32_t letters[LENGTH] = {'a', 'b', 'r', 'a', 'c', 'a', 'd', 'a', 'b', 'r', 'a'},
            found[LENGTH];
    lw_device *device;
    check(lw_open(NULL, &device));
    lw_array indices = new_array(device, LENGTH), counts = new_array(device, 256),
             out = new_array(device, LENGTH);
    check(lw_write(device, indices.memory, 0, letters, sizeof letters));

    check(lw_bincount(device, counts, indices, NULL, NULL));
    check(lw_gather(device, out, counts, indices, NULL));
    check(lw_synchronize(device, NULL));

    check(lw_read(device, out.memory, 0, found, sizeof found));
    for (int i = 0; i < LENGTH; i++)
        printf("%c%d%c", letters[i], found[i], i + 1 < LENGTH ? ' ' : '\n');
    lw_free(device, indices.memory);
    lw_free(device, counts.memory);
    lw_free(device, out.memory);
    lw_close(device);
    return 0;
}

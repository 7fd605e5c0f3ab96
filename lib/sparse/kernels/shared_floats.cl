/* Comes before shared_sums.cl, whose way to add floats is made for hot cells. A slot is never hot.
 *
 * The hardware's loop for a float in shared memory starts again after each bank conflict, and takes
 * 16 wavefronts for a warp's random slots. Two exchanges take 7, and leave the loop to the few
 * lanes that meet. */
#if defined(add_in_shared) && !defined(shared_atomic) && !defined(IS_MIN)
DEVICE void add_by_exchange(LOCAL sum *target, sum value) {
    value = EXCHANGE_ONCE(target, value);
    if (value != IDENTITY) add_in_shared((real *)target, real_of(value));
}
#define shared_atomic add_by_exchange
#endif

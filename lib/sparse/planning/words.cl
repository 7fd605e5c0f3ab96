/* Fills, copies and sums arrays of words. */

#define WORDS_KERNEL(name)       \
    KERNEL_OF(STREAM_THREADS, 1) \
    name(CALL_PARAMETERS, const words_arguments words, BUFFER from, BUFFER to SCRATCH_PARAMETER)
#define FROM ARRAY_AT(u32, from, words.from_at)
#define TO ARRAY_AT(u32, to, words.to_at)

WORDS_KERNEL(fill_words) {
    FOR_EACH_ELEMENT(i, words.count) TO[i] = words.word;
}

WORDS_KERNEL(copy_words) {
    FOR_EACH_ELEMENT(i, words.count) TO[i] = FROM[i * words.stride] * words.word;
}

WORDS_KERNEL(copy_as_bytes) {
    FOR_EACH_ELEMENT(i, words.count) to[words.to_at + i] = from[words.from_at + i];
}

/* ---- Running sums. A block takes a span, and each of its threads a run of that. ---- */

#define RUN_WORDS (SPAN / STREAM_THREADS)
#define FOR_EACH_OF_RUN(i)                                              \
    for (u64 i = (u64)get_group_id(0) * SPAN + thread_id() * RUN_WORDS, \
             end_ = min(i + RUN_WORDS, words.count);                    \
         i < end_; i++)

WORDS_KERNEL(sum_spans) {
    DECLARE_WARP(warp);
    u32 own = 0;
    FOR_EACH_OF_RUN(i) own += FROM[i];
    const u32 before = block_sum_before(warp, HEADER, own);
    if (thread_id() == STREAM_THREADS - 1) TO[get_group_id(0)] = before + own;
}

/* Replaces each word by the sum of those before it. FROM has that sum for each span's first. */
WORDS_KERNEL(accumulate_spans) {
    DECLARE_WARP(warp);
    u32 own = 0;
    FOR_EACH_OF_RUN(i) own += TO[i];
    u32 before = block_sum_before(warp, HEADER, own);
    if (get_group_id(0) > 0) before += FROM[get_group_id(0)];
    FOR_EACH_OF_RUN(i) {
        const u32 word = TO[i];
        TO[i] = before;
        before += word;
    }
}

/* Finds the popular columns from a sample of the entries. */

#define MARKS ARRAY_AT(u32, workspace, plan.marks_at)
/* For each word of the maps, the marks in all the words before it. */
#define MARKS_BEFORE ARRAY_AT(u32, workspace, plan.marks_before_at)
#define POPULAR ARRAY_AT(u32, order, plan.layout.popular_at)

PLANNING_KERNEL(mark_columns) {
    FOR_EACH_ELEMENT(i, plan.entries.count / plan.sample_step) {
        const u64 position = i * plan.sample_step + mul_hi((u32)hash64(i), plan.sample_step);
        const u32 column = GIVEN_COLUMNS[position], bit = 1U << column % 32;
        /* Looking first spares a very popular column's word its atomics. */
        for (u32 map = 0; map < MARK_MAPS; map++) {
            GLOBAL u32 *word = &MARKS[map * plan.map_words + column / 32];
            if (!(atomic_peek(word) & bit) && !(atomic_or(word, bit) & bit)) break;
        }
    }
}

PLANNING_KERNEL(count_marks) {
    const u32 words = MARK_MAPS * plan.map_words;
    FOR_EACH_ELEMENT(i, words + 1) MARKS_BEFORE[i] = i < words ? popcount(MARKS[i]) : 0;
}

/* A popular column's place among those, or any other's number after them. */
DEVICE u32 renumbered(const planning_arguments plan, BUFFER workspace, u32 column) {
    const u32 word = plan.map_words + column / 32, bit = 1U << column % 32;
    const u32 marks = plan.layout.popular ? MARKS[word] : 0;
    if (!(marks & bit)) return plan.layout.first_column + column;
    return MARKS_BEFORE[word] - MARKS_BEFORE[plan.map_words] + popcount(marks & (bit - 1));
}

PLANNING_KERNEL(list_popular) {
    FOR_EACH_ELEMENT(column, plan.layout.columns) {
        const u32 number = renumbered(plan, workspace, (u32)column);
        if (number < plan.layout.popular) POPULAR[number] = (u32)column;
    }
}

#include "access/direct/direct.h"

#include "access/program.h"

#include <math.h>

enum { SECTOR_BYTES = 32 };

/* A table of fewer lines is no slower, since a warp then combines its atomics, or its stores. */
enum { FEWEST_ATOMIC_LINES = 6, FEWEST_STORE_LINES = 48 };

/* A reducer of positions has one sum for each row. */
static u64 sums_per_row(const schedule *s) {
    return schedule_reduces(s, REDUCES_POSITIONS) ? 1 : s->op->table.width;
}

static u64 all_sums(const schedule *s) {
    return s->op->table.length * sums_per_row(s);
}

/* Such a gather waits for the memory however many loads are in flight. With fewer, nearby indices
 * are served closer in time, and so share the cache's lines and the memory's pages. */
static bool gathers_sparsely(const schedule *s) {
    const array_view *table = &s->op->table;
    const u64 spacing = s->tuning->sparse_spacing;
    return spacing && !s->reduce && s->op->load == LOAD_EACH && table->width == 1 &&
           table->length * table->element_bytes > 4 * s->tuning->cache_bytes &&
           operation_count(s->op) <= table->length / spacing;
}

/* Where the workspace cannot hold a sum for every cell, each pass over the indices collects one
 * stretch of the table. Cutting the indices instead would round a cell once for each piece. */
static const char *lay_out(schedule *s) {
    if (schedule_reduces(s, REDUCES_IN_ORDER) && s->piece && s->op->table.length)
        return "atomics do not keep the values' order";
    s->is_thin = s->twin ? s->twin->is_thin : gathers_sparsely(s);
    s->tile = max_u64(schedule_span(s), s->tuning->small_scatter);
    bool counts_in_32_bits = schedule_reduces(s, REDUCES_POSITIONS) || s->op->load == LOAD_ONE;
    if (!counts_in_32_bits) s->piece = operation_count(s->op);
    if (schedule_is_in_place(s) || s->piece == 0) return NULL;
    u64 sums = max_u64(all_sums(s), 1), bytes = schedule_partial_bytes(s);
    s->passes = divide_up(sums, max_u64(s->limit / bytes, 1));
    s->direct.stretch.length = divide_up(sums, s->passes);
    s->workspace_bytes = s->direct.stretch.length * bytes;
    return NULL;
}

double direct_read_cost(const schedule *s, double table_bytes) {
    const access_costs *costs = &s->tuning->costs;
    const double hits = cached_share(s, table_bytes);
    const double near = fmin(hits, costs->inner_cache_bytes / table_bytes);
    return near * costs->read_near + (hits - near) * costs->read_hit +
           (1 - hits) * costs->read_miss;
}

/* A row that does not start on a sector reaches more of them. */
static double sectors_per_row(u64 row_bytes) {
    const u64 alignment = min_u64(row_bytes & -row_bytes, SECTOR_BYTES);
    return (double)(row_bytes + SECTOR_BYTES - alignment) / SECTOR_BYTES;
}

double direct_update_cost(const schedule *s, u64 row_bytes, double table_bytes) {
    const access_costs *costs = &s->tuning->costs;
    const write_costs *write = schedule_reduces(s, REDUCES_NOTHING) ? &costs->stores
                               : type_is_float(s->op->table.type)   ? &costs->floats
                                                                    : &costs->integers;
    const double hits = cached_share(s, table_bytes);
    const bool returns = write == &costs->floats && !s->reduce->rounds && schedule_is_in_place(s);
    const double reaching =
        hits * write->hit * (returns ? costs->float_extreme : 1) + (1 - hits) * write->miss;
    const double further_bytes = (double)(row_bytes - min_u64(schedule_sum_bytes(s), row_bytes));
    const double updating = further_bytes * (costs->row_byte * write->hit / costs->floats.hit +
                                             (1 - hits) * costs->row_miss_byte);
    /* Lines share their queues unevenly, so twice as many lines are less than twice as fast. */
    const double lines = fmax(table_bytes / CACHE_LINE_BYTES,
                              write == &costs->stores ? FEWEST_STORE_LINES : FEWEST_ATOMIC_LINES);
    const double waiting =
        write->same_line * sectors_per_row(row_bytes) / sqrt(lines * sqrt(lines));
    /* These three costs are paid at the same time, so the largest counts for most. */
    return sqrt(reaching * reaching + updating * updating + waiting * waiting);
}

/* Of a pass over the indices, with one access that costs `each` for each. */
static double pass_cost(const schedule *s, double each) {
    const double count = (double)s->piece;
    return count * (summed_bytes_per_index(s) + each) *
           core_imbalance(s, count * (double)sums_per_row(s), schedule_span(s));
}

double direct_access_cost(const schedule *s) {
    const u64 row_bytes = array_row_bytes(&s->op->table);
    const double table_bytes = (double)(s->op->table.length * row_bytes);
    return pass_cost(s, s->reduce ? direct_update_cost(s, row_bytes, table_bytes)
                                  : direct_read_cost(s, table_bytes));
}

double direct_least_cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    double each = costs->read_near;
    /* With no warp to combine them, updates cost an atomic each, however close they are. */
    if (s->reduce && s->tuning->lanes == 1)
        each = direct_update_cost(s, array_row_bytes(&s->op->table), costs->inner_cache_bytes);
    return pass_cost(s, each) + (schedule_is_in_place(s) ? 0 : partials_cost(s, all_sums(s)));
}

static bool checks_itself(const schedule *s) {
    return s->piece * s->op->table.width <= s->tuning->small_scatter;
}

static double cost(const schedule *s) {
    const access_costs *costs = &s->tuning->costs;
    if (schedule_is_in_place(s))
        return launches_cost(s, !s->reduce || checks_itself(s) ? 1 : 2) + direct_access_cost(s);
    const u64 row_bytes = sums_per_row(s) * schedule_sum_bytes(s);
    const double passes = (double)s->passes;
    double each = direct_update_cost(s, row_bytes, (double)s->workspace_bytes), launches = 3;
    /* An exact sum takes several atomics, and a warp cannot combine those of a hot cell. */
    if (schedule_reduces(s, REDUCES_EXACTLY))
        each = 3 * fmax(each, costs->integers.same_line), launches += costs->shared_launches;
    return launches_cost(s, launches * passes) + pass_cost(s, each) +
           (passes - 1) * pass_cost(s, 0) + partials_cost(s, all_sums(s));
}

void direct_add_chunk_files(const schedule *s, program_builder *program) {
    if (s->reduce) program_add_file(program, "access/kernels/warp.cl");
    program_add_file(program, s->reduce ? "access/direct/scatter_chunk.cl"
                                        : "access/direct/gather_chunk.cl");
}

static void describe_program(const schedule *s, program_builder *program) {
    program_add_file(program, "access/direct/arguments.h");
    if (!schedule_is_in_place(s)) program_add_file(program, "access/kernels/partials.cl");
    direct_add_chunk_files(s, program);
    program_add_file(program, s->reduce ? "access/direct/scatter.cl" : "access/direct/gather.cl");
}

static void list_in_place(const schedule *s, bool is_checked, launch_list *list) {
    const u64 elements = list->call.count * s->op->table.width;
    const u32 arrays = USES_TABLE | USES_INDICES | USES_DATA;
    if (!s->reduce) {
        add_chunk_launch(s, list, "gather_directly", elements, arrays);
        return;
    }
    const direct_arguments direct = {.checks_itself = !is_checked && checks_itself(s)};
    if (!is_checked && !direct.checks_itself)
        add_chunk_launch(s, list, "check_indices", list->call.count, USES_INDICES);
    WITH(direct, early(add_chunk_launch(s, list, "scatter_directly", elements, arrays)));
}

static void list_serving(const schedule *s, u64 pass, bool is_checked, launch_list *list) {
    if (schedule_is_in_place(s)) {
        list_in_place(s, is_checked, list);
        return;
    }
    partials_arguments stretch = s->direct.stretch;
    stretch.first = min_u64(pass * stretch.length, all_sums(s));
    stretch.length = min_u64(stretch.length, all_sums(s) - stretch.first);
    add_clear_partials(s, list, stretch);
    WITH(stretch,
         early(add_chunk_launch(s, list, "sum_directly", list->call.count * sums_per_row(s),
                                USES_INDICES | USES_DATA | USES_WORKSPACE)));
    add_store_partials(s, list, stretch);
}

const access_strategy direct_strategy = {LW_DIRECT,        lay_out, cost,
                                         describe_program, NULL,    list_serving};

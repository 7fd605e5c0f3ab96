#include "report/explain.h"
#include "cli/command.h"
#include "pattern/evaluate.h"

#include <stdlib.h>
#include <string.h>

/* For generated indices: a 1 GiB table of floats is past any card's caches. */
#define LARGE_SIZE ((u64)1 << 28)

typedef struct {
    const char *card, *path, *registers, *shared, *spaces[MOST_REPEATS + 1];
    bool wants_json;
} explain_arguments;

static lw_status apply_space(const pattern *p, const char *setting, u32 *shared_arrays) {
    const char *equals = strchr(setting, '='), *space = equals ? equals + 1 : setting;
    int named = equals ? pattern_find_array(p, setting, (size_t)(equals - setting)) : NOWHERE;
    bool is_shared = strcmp(space, "shared") == 0 || strcmp(space, "local") == 0;
    if (!is_shared && strcmp(space, "global") != 0)
        return FAIL(LW_ERROR_INPUT, "--space is '%s': it takes global or shared", setting);
    if (equals && named == NOWHERE)
        return FAIL(LW_ERROR_INPUT, "--space %s: the pattern has no array of that name", setting);
    for (int array = 0; array < p->array_count; array++)
        if (equals ? array == named : array != p->idx)
            *shared_arrays = (*shared_arrays & ~(1U << array)) | (u32)is_shared << array;
    return LW_OK;
}

static lw_status read_options(const explain_arguments *given, const pattern *p,
                              explain_options *options) {
    u64 registers = 0, shared = 0;
    *options = (explain_options){.most_accesses = EXACT_ACCESSES};
    TRY(parse_number_option("--registers", given->registers, 1 << 16, &registers));
    TRY(parse_number_option("--shared", given->shared, INT64_MAX, &shared));
    options->registers = (u32)registers;
    options->shared_bytes = given->shared ? (i64)shared : -1;
    if (given->path) TRY(path_parse(given->path, &options->path));
    if (options->path == PATH_SHARED) {
        options->path = PATH_GLOBAL;
        TRY(apply_space(p, "shared", &options->shared_arrays));
    }
    for (const char *const *setting = given->spaces; *setting; setting++)
        TRY(apply_space(p, *setting, &options->shared_arrays));
    return LW_OK;
}

static lw_status explain_workload(const explain_arguments *given, const workload *w,
                                  const card *c) {
    explain_options options;
    explanation *result;
    TRY(read_options(given, &w->pattern, &options));
    TRY(explain(w, &c->rules, &options, &result));
    lw_status status = LW_OK;
    if (given->wants_json)
        status = finish_json(explanation_to_json(w, c, result));
    else
        print_explanation(stdout, w, c, result);
    free(result);
    return status;
}

lw_status run_explain(int argc, char **argv) {
    explain_arguments given = {0};
    pattern_arguments arguments = {0};
    command_line line = {
        .usage = "PATTERN",
        .about = "Counts the requests, transactions and bank conflicts of an access, and the "
                 "occupancy of its block, on any card. It needs no device.\v"
                 "Examples:\n"
                 "  lanewise explain 'a[2*x]' --card gtx280\n"
                 "  lanewise explain 'a[y*w + x]' -D w=1024 --threads 1024x256 --block 15x7 \\\n"
                 "      --registers 10 --card gtx470\n"
                 "  lanewise explain 'a[threadIdx.x][threadIdx.y]' --block 32x32 --space shared\n"
                 "  lanewise explain 'a[idx[x]]' --indices matrix.mtx --card h100",
        .options = {
            {"card", "NAME",
             "A card (gtx470), an architecture (sm_90, rdna3) or a saved probe. The default is "
             "sm_120",
             .text = &given.card},
            {"path", "PATH",
             "How arrays are read: global (the default), readonly, l2, volatile, texture, pitched, "
             "texture2d or constant",
             .text = &given.path},
            {"space", "[NAME=]SPACE", "Where arrays lie: global (the default) or shared",
             .list = given.spaces},
            {"registers", "N", "Registers a thread, as nvcc -Xptxas -v reports them",
             .text = &given.registers},
            {"shared", "BYTES",
             "Shared memory a block. By default, the size of the arrays that lie there",
             .text = &given.shared},
        }};
    add_pattern_options(&line, &arguments);
    given.wants_json = parse_command_line(argc, argv, &line);
    if (!arguments.options.pattern)
        return FAIL(LW_ERROR_INPUT,
                    "explain needs a pattern, such as 'a[2*x]': see lanewise explain --help");
    arguments.options.large_size = LARGE_SIZE;

    card c;
    workload *w;
    TRY(card_find(given.card, &c));
    TRY(workload_create(&arguments.options, &w));
    lw_status status = explain_workload(&given, w, &c);
    workload_destroy(w);
    return status;
}

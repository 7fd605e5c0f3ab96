#include "replay/observe.h"

#include "oclgrind/observe.h"
#include "replay/child.h"
#include "replay/cuda_replay.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    bool is_observed, is_given_up;
    bool avoids_sanitizer;
    char first_failure[PROBLEM_BYTES], failure[PROBLEM_BYTES];
} attempt;

/* The command and its child share this. */
typedef struct {
    const capture *c;
    observe_options options;
    size_t count, at;
    bool sanitizer_has_worked;
    attempt attempts[];
} progress;

static void path_of(const progress *p, size_t number, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/observation-%zu", p->c->folder, number);
}

static bool uses_sanitizer(const progress *p) {
    return p->c->kernels.items[p->at].launch->api == API_CUDA && !p->options.needs_code &&
           !p->attempts[p->at].avoids_sanitizer;
}

/* A kernel that fails under the Sanitizer library is tried again by its PTX. */
static void note_failure(progress *p) {
    attempt *a = &p->attempts[p->at];
    if (getenv("LANEWISE_VERBOSE"))
        fprintf(stderr, "lanewise: %s: %s\n", p->c->kernels.items[p->at].name, lw_error_message());
    if (!uses_sanitizer(p)) {
        snprintf(a->failure, PROBLEM_BYTES, "%s", lw_error_message());
        a->is_given_up = true;
        return;
    }
    snprintf(a->first_failure, PROBLEM_BYTES, "%s", lw_error_message());
    a->avoids_sanitizer = true;
}

/* It has never worked here, and failed on a kernel whose PTX is fine. So the later kernels avoid
 * it. */
static void blame_sanitizer(progress *p) {
    for (size_t later = p->at + 1; later < p->count; later++) {
        p->attempts[later].avoids_sanitizer = true;
        memcpy(p->attempts[later].first_failure, p->attempts[p->at].first_failure, PROBLEM_BYTES);
    }
}

/* Each runs the launch with its accesses recorded, on a device that it opens itself. It is called
 * in a process that replays nothing else, perhaps for several kernels in turn. */
typedef lw_status observing(const captured_kernel *kernel, observe_options options, observation *o);

static observing *const observers[API_OPENCL + 1] = {
#ifdef LANEWISE_CUDA
    [API_CUDA] = cuda_observe,
#endif
#ifdef LANEWISE_OPENCL
    [API_OPENCL] = observe_in_oclgrind,
#endif
};

static lw_status observe_one(progress *p) {
    const captured_kernel *kernel = &p->c->kernels.items[p->at];
    observe_options options = p->options;
    observation o = {0};
    char path[PATH_MAX];
    options.avoids_sanitizer = !uses_sanitizer(p);
    report_step("Counting the accesses of %s", kernel->name);
    path_of(p, p->at, path);
    lw_status status = observers[kernel->launch->api](kernel, options, &o);
    if (status == LW_OK) status = observation_save(&o, path);
    observation_free(&o);
    return status;
}

static bool is_pending(const progress *p) {
    const attempt *a = &p->attempts[p->at];
    return p->c->kernels.items[p->at].launch && !a->is_observed && !a->is_given_up;
}

/* A device's failure may have spoiled the whole process, so it ends there, and another takes over.
 */
static void observe_rest(void *shared) {
    progress *p = shared;
    for (; p->at < p->count; p->at++) {
        while (is_pending(p)) {
            report_progress(PATIENT_SECONDS);
            const lw_status status = observe_one(p);
            p->attempts[p->at].is_observed = status == LW_OK;
            if (status != LW_OK)
                note_failure(p);
            else if (*p->attempts[p->at].first_failure && !p->sanitizer_has_worked)
                blame_sanitizer(p);
            else
                p->sanitizer_has_worked |= uses_sanitizer(p);
            if (status != LW_OK && status != LW_ERROR_INPUT) return;
        }
    }
}

static const char *failure_of(arena *memory, const attempt *a) {
    if (!*a->first_failure || strcmp(a->first_failure, a->failure) == 0) return a->failure;
    return arena_format(memory, "its machine code could not be counted (%s), nor its PTX: %s",
                        a->first_failure, a->failure);
}

static void free_observation(void *o) {
    observation_free(o);
}

void observe_kernels(capture *c, observe_options options, void (*show)(const char *step),
                     observed_launch *launches) {
    const size_t count = c->kernels.count;
    progress *p = allocate_shared(c->memory, 1, sizeof *p + count * sizeof *p->attempts);
    *p = (progress){c, options, count};
    while (p->at < count) {
        if (!is_pending(p))
            p->at++;
        else if (run_in_child(observe_rest, p, show) != LW_OK && p->at < count)
            note_failure(p);
    }
    for (size_t i = 0; i < count; i++) {
        captured_kernel *kernel = &c->kernels.items[i];
        char path[PATH_MAX];
        launches[i] = (observed_launch){kernel};
        path_of(p, i, path);
        if (p->attempts[i].is_given_up)
            kernel->problem = failure_of(c->memory, &p->attempts[i]);
        else if (kernel->launch && observation_load(path, &launches[i].seen) != LW_OK)
            kernel->problem = arena_text(c->memory, lw_error_message());
        if (kernel->problem) continue;
        arena_on_release(c->memory, free_observation, &launches[i].seen);
        find_arrays(c->memory, &launches[i]);
    }
}

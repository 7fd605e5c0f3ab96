/* What `trace` keeps of a kernel, and saves with --save: its requests, by source line and array. It
 * holds offsets into arrays, but nothing of their contents. A member's name is its key. */
#pragma once

#include "formats/fields.h"
#include "model/trace.h"
#include "recording/arrays.h"

typedef struct {
    const char *file;
    u32 first_line;
    text_list lines;
} source_excerpt;

typedef LIST_OF(u64) size_list;

/* What the results of `trace` and `tune` say of any kernel. */
typedef struct {
    const char *name, *symbol;
    u64 launches;
    double seconds;
    const char *problem;               /* why there is no more to say of it; else NULL */
    const char *device, *architecture; /* the second only where the driver tells it */
    double launch_seconds;
    size_list grid, block;
    u32 registers, shared_bytes;
    const char *file;
    u32 *line;
    LIST_OF(source_excerpt) source;
} kernel_summary;

extern const record_type kernel_summary_type;

/* For an OPTIONAL_FIELD: NULL unless it is known. */
u32 *optional_u32(arena *memory, bool is_known, u32 value);

/* `launch` is NULL if it was not observed. `places` are further lines that the source should show.
 */
kernel_summary summarize_kernel(arena *memory, const captured_kernel *kernel,
                                const observed_launch *launch, const source_place *places,
                                size_t place_count);

typedef struct {
    const char *name;
    memory_space space;
    u32 *argument;
    u64 bytes; /* from a 256-byte boundary before the first that was touched, to the last */
    u32 element_bytes;
} recorded_array;

/* The instructions of one line that do the same to one array, such as the copies in an unrolled
 * loop. */
typedef struct {
    const char *file;
    u32 *line;
    u32 array;
    access_kind kind;
    u32 bytes;
    bool is_scattered, is_dependent, is_repeated, is_increment;
} recorded_site;

/* Their sites are the recording's, and their addresses count from their array's start. */
typedef LIST_OF(observed_request) request_list;

typedef struct {
    kernel_summary kernel;
    observation_method method;
    const char *caveat;
    u64 blocks_seen;
    bool is_scaled; /* as in an observation */
    LIST_OF(recorded_array) arrays;
    LIST_OF(recorded_site) sites;
    request_list classes, stretch;
} recording;

static const char *const observation_method_names[] = {"machine code", "PTX", "Oclgrind"};
static const char *const instruction_kind_names[] = {"load", "store",
                                                     "atomic"}; /* by access_kind */

typedef struct {
    u64 kernels_launched;
    double seconds; /* of them all */
    text_list warnings;
} program_summary;

extern const record_type program_summary_type;

typedef struct {
    program_summary program;
    LIST_OF(recording) recordings;
} recorded_program;

recording record_launch(arena *memory, const observed_launch *launch);

/* The trace lasts as long as the arena and the recording. */
const trace *trace_of(arena *memory, const recording *r);

json *recorded_program_to_json(const recorded_program *program);

/* Checks all that the model relies on. */
lw_status recorded_program_read(const record_reader *reader, const json *document,
                                recorded_program *program);

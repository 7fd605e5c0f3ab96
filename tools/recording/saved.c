/* A saved trace is JSON. Each request is one string of numbers:
 *
 *     site block warp count lanes first step step...
 *
 * `site` is -1 for a barrier, `lanes` is a mask in hexadecimal, and `first` is the first active
 * lane's offset. Each step leads to the next active lane's, and 4*31 stands for 31 steps of 4. */
#include "base/text.h"
#include "recording/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_BLOCK_THREADS = 1 << 16, MOST_ACCESS_BYTES = 1 << 10, MOST_SITES = 1 << 16 };

#define LARGEST_ARRAY ((u64)1 << 52)

typedef struct {
    recording recording;
    text_list classes, stretch;
} saved_recording;

typedef struct {
    program_summary program;
    LIST_OF(saved_recording) recordings;
} saved_program;

static const record_type array_type =
    RECORD_TYPE(recorded_array, FIELD(recorded_array, name, .presence = REQUIRED),
                FIELD(recorded_array, space, NAMED_BY(memory_space_names), .presence = REQUIRED),
                OPTIONAL_FIELD(recorded_array, argument), FIELD(recorded_array, bytes),
                FIELD(recorded_array, element_bytes));

static const record_type site_type =
    RECORD_TYPE(recorded_site, FIELD(recorded_site, file), OPTIONAL_FIELD(recorded_site, line),
                FIELD(recorded_site, array),
                FIELD(recorded_site, kind, NAMED_BY(instruction_kind_names), .presence = REQUIRED),
                FIELD(recorded_site, bytes), FIELD(recorded_site, is_scattered),
                FIELD(recorded_site, is_dependent), FIELD(recorded_site, is_repeated),
                FIELD(recorded_site, is_increment));

static const record_type recording_type =
    RECORD_TYPE(recording, INLINE_FIELD(recording, kernel, .record = &kernel_summary_type),
                FIELD(recording, method, NAMED_BY(observation_method_names)),
                FIELD(recording, caveat), FIELD(recording, blocks_seen),
                FIELD(recording, is_scaled), LIST_FIELD(recording, arrays, .record = &array_type),
                LIST_FIELD(recording, sites, .record = &site_type));

static const record_type saved_recording_type = RECORD_TYPE(
    saved_recording, INLINE_FIELD(saved_recording, recording, .record = &recording_type),
    LIST_FIELD(saved_recording, classes), LIST_FIELD(saved_recording, stretch));

static const record_type saved_type = RECORD_TYPE(
    saved_program, INLINE_FIELD(saved_program, program, .record = &program_summary_type),
    LIST_FIELD(saved_program, recordings, .presence = REQUIRED, .record = &saved_recording_type));

/* ---- Writing ---- */

static const char *request_text(arena *memory, const observed_request *request) {
    char text[32 * (RECORDED_LANES + 5)] = "";
    u64 offsets[RECORDED_LANES], count = 0;
    for (u32 lane = 0; lane < RECORDED_LANES; lane++)
        if (request->active >> lane & 1) offsets[count++] = request->address[lane];
    APPEND(text, "%d %" PRIu64 " %u %" PRIu64 " %x",
           request->site == OBSERVED_BARRIER ? -1 : (int)request->site, request->block,
           request->warp, request->count, request->active);
    for (u64 i = 0, run; i < count; i += run) {
        const u64 step = offsets[i] - (i ? offsets[i - 1] : 0);
        for (run = 1; i && i + run < count && offsets[i + run] - offsets[i + run - 1] == step;)
            run++;
        APPEND(text, run > 1 ? " %" PRId64 "*%" PRIu64 : " %" PRId64, (i64)step, run);
    }
    return arena_text(memory, text);
}

static text_list texts_of(arena *memory, request_list requests) {
    text_list texts = {(const char **)arena_allocate(memory, requests.count, sizeof(char *)),
                       requests.count};
    for (size_t i = 0; i < requests.count; i++)
        texts.items[i] = request_text(memory, &requests.items[i]);
    return texts;
}

json *recorded_program_to_json(const recorded_program *program) {
    arena *memory = arena_create();
    saved_program saved = {program->program};
    json *document = json_document();
    EACH(r, program->recordings) {
        *LIST_ADD(memory, saved.recordings) =
            (saved_recording){*r, texts_of(memory, r->classes), texts_of(memory, r->stretch)};
    }
    record_write(&saved_type, &saved, document);
    arena_release(memory);
    return document;
}

/* ---- Reading ---- */

static bool take_number(const char **text, int base, i64 least, i64 most, i64 *number) {
    char *end;
    errno = 0;
    *number = strtoll(*text, &end, base);
    const bool is_good = end != *text && !errno && *number >= least && *number <= most;
    *text = end;
    return is_good;
}

static bool read_offsets(const char *text, u64 array_bytes, observed_request *request) {
    i64 step = 0, run = 0, offset = 0;
    for (u32 lane = 0; lane < RECORDED_LANES; lane++) {
        if (!(request->active >> lane & 1)) continue;
        if (run == 0) {
            run = 1;
            if (!take_number(&text, 10, -(i64)LARGEST_ARRAY, (i64)LARGEST_ARRAY, &step))
                return false;
            if (*text == '*' && (text++, !take_number(&text, 10, 1, RECORDED_LANES, &run)))
                return false;
        }
        run--;
        request->address[lane] = (u64)(offset += step);
        if (request->address[lane] >= array_bytes) return false;
    }
    return run == 0 && !*text;
}

static bool read_request(const recording *r, const char *text, bool is_class,
                         observed_request *request) {
    const u64 *grid = r->kernel.grid.items, *block = r->kernel.block.items;
    i64 site, number, warp, count, lanes;
    if (!text || !take_number(&text, 10, is_class ? 0 : -1, (i64)r->sites.count - 1, &site) ||
        !take_number(&text, 10, 0, (i64)(grid[0] * grid[1] * grid[2]) - 1, &number) ||
        !take_number(&text, 10, 0, (i64)(block[0] * block[1] * block[2] - 1) / RECORDED_LANES,
                     &warp) ||
        !take_number(&text, 10, 0, (i64)1 << 52, &count) ||
        !take_number(&text, 16, 0, UINT32_MAX, &lanes))
        return false;
    *request = (observed_request){site < 0 ? OBSERVED_BARRIER : (u32)site, (u32)warp, (u64)number,
                                  (u64)count, (u32)lanes};
    return read_offsets(text, site < 0 ? 0 : r->arrays.items[r->sites.items[site].array].bytes,
                        request);
}

static lw_status read_requests(arena *memory, const recording *r, text_list texts, bool are_classes,
                               request_list *requests) {
    *requests =
        (request_list){arena_allocate(memory, texts.count, sizeof(observed_request)), texts.count};
    for (size_t i = 0; i < texts.count; i++)
        if (!read_request(r, texts.items[i], are_classes, &requests->items[i]))
            return FAIL(LW_ERROR_INPUT, "%s[%zu] is no request of this launch",
                        are_classes ? "classes" : "stretch", i);
    return LW_OK;
}

/* 0 unless there are three, none of them 0, and their product is at most `most`. */
static u64 product_of(size_list sizes, u64 most) {
    u64 product = sizes.count == 3;
    EACH(size, sizes) {
        if (__builtin_mul_overflow(product, *size, &product)) return 0;
    }
    return product <= most ? product : 0;
}

static lw_status check_recording(const recording *r) {
    const u64 blocks = product_of(r->kernel.grid, (u64)1 << 47);
    if (!blocks || !product_of(r->kernel.block, MOST_BLOCK_THREADS) || !r->blocks_seen ||
        r->blocks_seen > blocks)
        return FAIL(LW_ERROR_INPUT, "its grid, block or blocks_seen is impossible");
    if (r->sites.count > MOST_SITES || r->arrays.count > r->sites.count)
        return FAIL(LW_ERROR_INPUT, "it has too many sites or arrays");
    EACH(array, r->arrays) {
        if (!array->bytes || array->bytes > LARGEST_ARRAY || !array->element_bytes ||
            array->element_bytes > MOST_ACCESS_BYTES)
            return FAIL(LW_ERROR_INPUT, "the size of %s is impossible", array->name);
    }
    EACH(site, r->sites) {
        if (site->array >= r->arrays.count || !site->bytes || site->bytes > MOST_ACCESS_BYTES)
            return FAIL(LW_ERROR_INPUT, "sites[%td] has no such array or size",
                        site - r->sites.items);
    }
    return LW_OK;
}

static lw_status read_recording(arena *memory, const saved_recording *saved, recording *r) {
    *r = saved->recording;
    if (r->kernel.problem) {
        *r = (recording){r->kernel};
        return LW_OK;
    }
    TRY(check_recording(r));
    TRY(read_requests(memory, r, saved->classes, true, &r->classes));
    return read_requests(memory, r, saved->stretch, false, &r->stretch);
}

lw_status recorded_program_read(const record_reader *reader, const json *document,
                                recorded_program *program) {
    saved_program saved;
    if (json_number(document, "schema") > 1)
        return FAIL(LW_ERROR_INPUT, "%s was saved by a later lanewise", reader->source);
    if (!json_member(document, "recordings"))
        return FAIL(LW_ERROR_INPUT, "%s is not what lanewise trace --save writes%s", reader->source,
                    json_member(document, "kernels")
                        ? ": it is a result of --json, which lanewise report takes"
                        : "");
    record_clear(&saved_type, &saved);
    TRY(record_read(reader, &saved_type, document, &saved));
    *program = (recorded_program){saved.program};
    EACH(one, saved.recordings) {
        if (read_recording(reader->memory, one, LIST_ADD(reader->memory, program->recordings)) !=
            LW_OK)
            return FAIL(LW_ERROR_INPUT, "%s is damaged: in kernel %s, %s", reader->source,
                        one->recording.kernel.name, lw_error_message());
    }
    return LW_OK;
}

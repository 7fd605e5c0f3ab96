/* What an instrumented replay of a launch saw, instruction by instruction. Addresses are the
 * program's own, as in the captured regions. A recording is made from this. */
#pragma once

#include "base/error.h"
#include "base/numbers.h"
#include "model/access_kind.h"
#include "recording/observed_request.inc"

static const char *const memory_space_names[] = {"global", "shared", "local"};

enum { PATH_BYTES = 1024, NAME_BYTES = 64 };

/* The requests of neighbouring blocks that are kept in order, at most. */
enum { STRETCH_REQUESTS = 1 << 14 };

/* One instruction, as far as it reached one space. */
typedef struct {
    u64 instruction; /* its offset in machine code, or its number in the PTX or the source */
    memory_space space;
    access_kind kind;
    u32 bytes;              /* that a lane moves */
    bool is_dependent;      /* its address is known to come from another read */
    bool is_read_only;      /* it is known to take that path */
    bool is_increment;      /* it adds 1 to a word of shared memory; the old value is not used */
    u32 float_bytes;        /* of the floats that an atomic update adds; else 0 */
    u32 file, line, column; /* the file is a place in `files`; the line is 0 if it is not known */
    u64 lowest, highest;    /* of the addresses that its lanes had, in the blocks that were seen */
    u32 argument; /* 1 more than the position of the one that its addresses count from; 0 if not
                     known */
    char array[NAME_BYTES]; /* the name of the variable in shared memory, if that is known */
} observed_site;

typedef enum { BY_MACHINE_CODE, BY_PTX, BY_OCLGRIND } observation_method;

/* It has no pointers but to its lists, so a child process can hand it over in a file. */
typedef struct {
    observation_method method;
    u64 blocks_seen; /* all of them, or a sample from all over the grid */
    bool is_scaled;  /* a sample's counts stand for the whole grid already: its blocks weigh
                        unequally */
    u32 first_line_file, first_line; /* where the kernel starts; the line is 0 if not known */
    char caveat[256];                /* what the counts leave out; else empty */
    size_t file_count, site_count, class_count, stretch_count, argument_count;
    char (*files)[PATH_BYTES]; /* an empty path stands for the captured OpenCL source */
    observed_site *sites;
    /* Requests that cost alike are one class: the same lanes, with addresses that differ by a
     * multiple of 256 B in global memory, or not at all in shared memory. A site that has too many
     * such classes gets coarser ones: the same numbers of addresses, sectors, lines and passes. */
    observed_request *classes;
    /* Neighbouring blocks from the middle of the grid, with each instruction's first turns in each
     * warp. They are in order of block, then of warp, then as the warp issued them. */
    observed_request *stretch;
    char (*argument_names)[NAME_BYTES]; /* if the compiler tells them */
} observation;

/* The lists come from malloc. */
void observation_free(observation *o);

lw_status observation_save(const observation *o, const char *path);
lw_status observation_load(const char *path, observation *o);

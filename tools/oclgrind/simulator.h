/* What liblanewise-oclgrind.so offers: Oclgrind's compiler and interpreter, one work-item and a few
 * instructions at a time. Oclgrind's interface is C++, so the library only translates. Which groups
 * run, and how work-items form warps, is decided in C. */
#pragma once

#include "model/access_kind.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIMULATOR_LIBRARY "liblanewise-oclgrind.so"

typedef struct {
    uint64_t address, bytes;
    void *contents; /* the kernel works on these in place */
} simulated_region;

typedef struct {
    const void *value; /* a u64 for a pointer: its address, or the local bytes that it asks for */
    uint32_t bytes;
} simulated_argument;

typedef struct {
    const char *source, *options, *kernel;
    uint32_t dimensions;
    uint64_t grid[3], block[3], first_thread[3];
    const simulated_region *regions;
    const simulated_argument *arguments;
    size_t region_count, argument_count;
} simulated_launch;

/* Instructions in a row, of which only the last may branch, wait or reach global or local memory.
 * They are numbered from 0, where the kernel starts, so that lanes which have diverged meet again
 * if the lowest number always runs first. */
typedef struct {
    uint32_t steps;
    const char *file; /* of the last instruction, as are the following */
    uint32_t line, column;
    uint32_t widest_bytes; /* that it can move at once; 0 if only its addresses limit that */
    bool is_dependent;     /* its address comes from another read */
    bool adds_floats;      /* it is an atomic exchange, in a loop that makes a sum of floats */
    bool is_increment;     /* it adds 1 to a 32-bit integer, and the old value is not used */
    /* 1 more than the argument through which it reads, and writes; 0 if that is not known. */
    uint32_t read_argument, written_argument;
} code_segment;

enum { SEGMENT_NONE = UINT32_MAX };

typedef struct {
    const code_segment *segments;
    const char *const *local_arrays, *const *argument_names;
    size_t segment_count, local_array_count;
    const char *file; /* where the kernel starts */
    uint32_t line;
    bool has_barriers; /* or local memory: its warps cannot run alone */
} simulated_code;

typedef enum { IN_REGION, IN_LOCAL_ARRAY, IN_PROGRAM_DATA, OUT_OF_BOUNDS } access_target;

typedef struct {
    uint64_t address;      /* as the regions have it, or from the start of local memory */
    uint32_t bytes, array; /* the number of its region or local array */
    access_kind kind;
    access_target target;
} simulated_access;

typedef struct {
    uint32_t next; /* segment; SEGMENT_NONE once the work-item has finished */
    bool waits;    /* at a barrier */
    uint32_t access_count;
    const simulated_access *accesses; /* they last until this work-item runs again */
} segment_result;

typedef struct simulator simulator;
typedef struct simulated_group simulated_group;

/* A call that fails gives NULL or false, and `error` says why. Threads may run different groups. */
typedef struct {
    simulator *(*open)(const simulated_launch *launch, simulated_code *code);
    void (*close)(simulator *s);
    simulated_group *(*begin_group)(simulator *s, const uint64_t id[3]);
    void (*end_group)(simulated_group *group);
    /* Runs one segment in the work-items `first_item + lane`, for each bit of `lanes`. */
    bool (*run)(simulated_group *group, uint32_t segment, uint32_t first_item, uint32_t lanes,
                segment_result *by_lane);
    const char *(*error)(void);
} simulator_functions;

#define SIMULATOR_SYMBOL "lanewise_simulator"

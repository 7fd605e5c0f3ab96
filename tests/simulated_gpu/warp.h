/* A warp as it runs, and what its instructions cost. */
#pragma once

#include "arithmetic.h"
#include "launch.h"

/* In nanoseconds. A sector is 32 bytes of a global request; a pass reads each bank once. */
enum { LAUNCH_COST = 2000, INSTRUCTION_COST = 1, PASS_COST = 8 };
enum { SECTOR_COST = 16, READ_ONLY_SECTOR_COST = 10 };

/* As on a real GPU since Ampere, the first kilobyte of shared memory is not the kernel's. */
enum { FIRST_SHARED_ADDRESS = 1024 };

enum { MOST_CALL_DEPTH = 16 };

typedef struct {
    launch *launch;
    u8 *shared;
    u32 shared_bytes, local_bytes;
    u32 votes, voters; /* at the barrier */
    CUresult fault;
} block;

/* Each set of lanes is a mask. */
typedef struct {
    block *block;
    u64 (*registers)[32];
    u8 *local;
    u32 next[32], call_depth[32];
    u32 callers[MOST_CALL_DEPTH][32]; /* the instruction after each call */
    u32 live, at_barrier, awaiting_lanes;
    u32 early; /* lanes that have yet to wait for the last kernel */
} warp;

#define EACH(lane, mask)                                                           \
    for (u32 left_ = (mask), lane; left_ && (lane = (u32)__builtin_ctz(left_), 1); \
         left_ &= left_ - 1)

static inline u64 get(const warp *w, const operand *o, u32 lane) {
    return (w->registers[o->register_number][lane] + *o->base + o->constant) ^ o->is_negated;
}

static inline void set(warp *w, const operand *o, u32 lane, u64 value) {
    w->registers[o->register_number][lane] = value;
}

/* Where a local variable or a call's parameter lies. */
static inline u8 *local_at(const warp *w, u32 lane, u64 offset) {
    return w->local + (size_t)lane * w->block->local_bytes + offset;
}

/* Runs ld, ldu, st, atom, red, tex or cp. */
void access_memory(warp *w, const instruction *in, u32 lanes);

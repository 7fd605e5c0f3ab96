/* The rules of a GPU generation, from data/architectures.json. */
#pragma once

#include "common/arena.h"
#include "profile/paths.h"

#include <stdio.h>

typedef enum {
    RULE_NONE,     /* the path does not exist here */
    RULE_IN_ORDER, /* lane k on word k of an aligned segment, or else one transaction a lane */
    RULE_SEGMENTS, /* one transaction a segment, halved while only one half is used */
    RULE_LINES,    /* one transaction for each distinct line or sector */
    RULE_ADDRESSES /* one for each distinct address */
} rule_kind;

typedef struct {
    rule_kind kind;
    u32 lanes;         /* that make one request */
    u32 request_bytes; /* if not 0, wide elements split a request into parts of this size */
    u32 bytes, rows;   /* of a line; a 2D texture's spans rows */
    char assumed[160]; /* what no source confirms, if anything */
} transaction_rule;

enum { MOST_LANE_GROUPS = 16, BANK_ACCESS_WIDTHS = 3, MOST_SHARED_SIZES = 12 };

/* How shared memory serves one kind of access. It takes one group of lanes at a time, so only lanes
 * of the same group can conflict. */
typedef struct {
    u32 banks;
    u32 group_count;
    u64 groups[MOST_LANE_GROUPS]; /* a bit for each lane */
} bank_rule;

/* Each number once, under its key in the file. 0 is unknown, or "no". Limits without a prefix are
 * for one multiprocessor. */
// clang-format off
#define ARCHITECTURE_NUMBERS(X)                                                                    \
    X(lanes) X(warps) X(blocks)                                                                    \
    X(single_warp_blocks)     /* such blocks need no barrier, so more may fit */                   \
    X(units_pair_up)          /* a block too large for one multiprocessor may take two */          \
    X(block_threads) X(block_depth) X(grid_x) X(grid_y) X(grid_z)                                  \
    X(registers) X(block_registers) X(thread_registers) X(register_unit)                           \
    X(registers_by_block)     /* else they are handed out by warp */                               \
    X(warp_granularity)                                                                            \
    X(launch_granularity)     /* a block must also fit under this granularity */                   \
    X(shared_bytes) X(block_shared_bytes) X(shared_unit) X(reserved_shared_bytes) X(banks)         \
    X(bank_lanes)             /* the most lanes that are served together */                        \
    X(bank_words)             /* 32-bit words that a bank delivers at once */                      \
    X(one_broadcast)          /* only one word a pass may go to several lanes */                   \
    X(extra_pass_at_16_bytes)                                                                      \
    X(pairs_merge)            /* wide reads take half the passes where lanes agree in pairs */     \
    X(writes_take_turns)      /* lanes that write to one address conflict, as those that add do */ \
    X(increments_merge)       /* lanes that only add 1 to one 32-bit word do not */                \
    X(texture_texels) X(texture_width) X(texture_height) X(pitched_width) X(pitched_height)        \
    X(texture_side)           /* of a 3D texture */                                                \
    X(constant_bytes)
// clang-format on

/* It holds no pointer, so a copy outlives the table that it came from. */
typedef struct {
    char name[24], family[32], vendor[8];
    char paired_memory[16]; /* a type of memory whose channels it drives two as one */
    char assumed[192], banks_assumed[192]; /* what no source confirms, if anything */
#define DECLARE_NUMBER(key) u32 key;
    ARCHITECTURE_NUMBERS(DECLARE_NUMBER)
#undef DECLARE_NUMBER
    transaction_rule rules[PATHS];
    /* For reads and then writes, of up to 4, 8 and 16 bytes. Where a rule has no groups, they are
     * runs of as many lanes as fill its banks. */
    bank_rule bank_rules[2][BANK_ACCESS_WIDTHS];
    u32 shared_sizes[MOST_SHARED_SIZES]; /* if any: a block's shared memory is rounded up to one */
} architecture;

/* A bank_rule as the file has it. A group is written as its runs of lanes: "0-3 20-23". */
typedef struct {
    u32 banks;
    text_list groups;
} written_bank_rule;

typedef struct {
    architecture rules;
    written_bank_rule bank_rules[2][BANK_ACCESS_WIDTHS];
    LIST_OF(u32) shared_sizes_kib;
    const char *like; /* the entry that it differs from */
    text_list aliases, cites;
} architecture_entry;

typedef struct {
    LIST_OF(architecture_entry) entries;
    const char *default_name;
} architecture_table;

lw_status architectures_load(arena *memory, architecture_table *all);

/* By name or alias, in any spelling; NULL gives the default. Returns false if there is none. */
bool architecture_find(const architecture_table *all, const char *name, architecture *found);

/* The same, for a caller that needs no table. The result has no name if there is none. */
lw_status architecture_named(const char *name, architecture *found);

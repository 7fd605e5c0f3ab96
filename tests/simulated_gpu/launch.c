#include "warp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

u64 device_clock = 1000000000;

/* A mov with a vector on either side unpacks or packs. */
static void run_arithmetic(warp *w, const instruction *in, u32 lanes) {
    const operand *from = in->operands + in->first_count;
    const u32 count = (u32)min_u64(in->count - in->first_count, 4);
    const bool repacks = in->opcode == OP_mov && in->count > 2;
    const type part = {'b', (u8)(repacks ? in->type.bits / (in->count - 1) : 0)};
    EACH(lane, lanes) {
        u64 sources[4] = {0};
        for (u32 i = 0; i < count; i++)
            sources[i] = get(w, &from[i], lane);
        if (!repacks) {
            set(w, in->operands, lane, compute(in, sources));
            continue;
        }
        u64 whole = count == 1 ? sources[0] : 0;
        for (u32 i = 0; count > 1 && i < count; i++)
            whole |= extended(sources[i], part) << i * part.bits;
        for (u32 i = 0; i < in->first_count; i++)
            set(w, &in->operands[i], lane, whole >> i * part.bits);
    }
}

static u32 shuffle_source(const instruction *in, u32 lane, u32 step, u32 bounds, bool *is_valid) {
    const u32 segment = bounds >> 8 & 31, last = (lane & segment) | (bounds & 31 & ~segment);
    const int source = (int)(HAS(in, up)     ? lane - step
                             : HAS(in, down) ? lane + step
                             : HAS(in, bfly) ? lane ^ step
                                             : (lane & segment) | (step & ~segment));
    *is_valid = HAS(in, up) ? source >= (int)last : source <= (int)last;
    return *is_valid ? (u32)source : lane;
}

/* What shfl, vote, match or redux gives one lane. `flag` is the optional second result. */
static u64 exchange(const warp *w, const instruction *in, const u64 *values, u32 lane, u32 members,
                    bool *flag) {
    const operand *from = in->operands + in->first_count;
    if (in->opcode == OP_shfl)
        return values[shuffle_source(in, lane, get(w, from + 1, lane) & 31,
                                     (u32)get(w, from + 2, lane), flag)];
    u64 total = values[lane];
    u32 chosen = 0;
    EACH(other, members) {
        if (in->opcode == OP_redux && other != lane) total = combine(in, total, values[other], 0);
        if (in->opcode == OP_vote ? values[other] & 1 : values[other] == values[lane])
            chosen |= 1U << other;
    }
    *flag = chosen == members;
    if (in->opcode == OP_redux) return total;
    if (in->opcode == OP_match) return HAS(in, any) || *flag ? chosen : 0;
    if (HAS(in, ballot)) return chosen;
    return HAS(in, any) ? chosen != 0 : *flag || (HAS(in, uni) && !chosen);
}

static u32 members_named(const warp *w, const instruction *in, u32 lane) {
    return (u32)get(w, &in->operands[in->count - 1], lane);
}

static void run_exchange(warp *w, const instruction *in, u32 lanes) {
    u64 values[32];
    EACH(lane, UINT32_MAX)
        values[lane] = extended(get(w, &in->operands[in->first_count], lane), in->type);
    EACH(lane, lanes) {
        bool flag;
        set(w, in->operands, lane,
            exchange(w, in, values, lane, members_named(w, in, lane) & lanes, &flag));
        if (in->first_count == 2) set(w, &in->operands[1], lane, flag);
    }
}

static bool lacks_members(const warp *w, const instruction *in, u32 lanes, u32 present) {
    const bool names_members = (in->opcode >= OP_shfl && in->opcode <= OP_redux) || HAS(in, warp);
    EACH(lane, names_members ? lanes : 0)
        if (members_named(w, in, lane) & w->live & ~present) return true;
    return false;
}

static u8 *parameter_at(const warp *w, u32 lane, const symbol *parameter) {
    return local_at(w, lane, parameter->address - KERNEL_PARAMETER_BYTES);
}

static bool is_parameter(const operand *o) {
    return o->symbol && o->symbol->space == PARAMETER;
}

/* A call's result, if it has one, comes before the function's name. */
static const operand *callee_of(const instruction *call) {
    const operand *first = call->operands;
    return first->symbol && first->symbol->function ? first : first + 1;
}

static bool is_inside(const warp *w, u32 lane, const function *f) {
    for (u32 depth = 0; depth <= w->call_depth[lane]; depth++) {
        const u32 next = depth < w->call_depth[lane] ? w->callers[depth][lane] : w->next[lane];
        if (next > f->start && next < f->end) return true;
    }
    return false;
}

static void call(warp *w, const instruction *in, u32 lane) {
    const operand *callee = callee_of(in), *argument = callee + 1;
    const function *f = callee->symbol->function;
    if (f && strcmp(f->name, "__assertfail") == 0) {
        w->block->fault = CUDA_ERROR_ASSERT;
        return;
    }
    if (!f || f->start == f->end || is_inside(w, lane, f) ||
        w->call_depth[lane] == MOST_CALL_DEPTH) {
        fprintf(stderr, "simulated GPU: line %u calls an absent function, or recurses\n", in->line);
        w->block->fault = CUDA_ERROR_NOT_SUPPORTED;
        return;
    }
    for (u32 i = 0; i < f->parameter_count; i++, argument++) {
        const u64 value = get(w, argument, lane);
        const void *from = &value;
        if (is_parameter(argument)) from = parameter_at(w, lane, argument->symbol);
        memcpy(parameter_at(w, lane, f->parameters[i]), from, f->parameters[i]->bytes);
    }
    w->callers[w->call_depth[lane]++][lane] = w->next[lane];
    w->next[lane] = f->start;
}

static void finish_call(warp *w, const instruction *code, u32 lane) {
    w->next[lane] = w->callers[--w->call_depth[lane]][lane];
    const instruction *in = &code[w->next[lane] - 1];
    const function *f = callee_of(in)->symbol->function;
    if (f->result)
        memcpy(is_parameter(in->operands)
                   ? parameter_at(w, lane, in->operands->symbol)
                   : (u8 *)&w->registers[in->operands->register_number][lane],
               parameter_at(w, lane, f->result), f->result->bytes);
}

/* Launches run one after another here. On a GPU, such a thread would race with the last kernel. */
static void require_wait(warp *w, const instruction *in, u32 lanes) {
    if (!(lanes & w->early)) return;
    fprintf(stderr, "simulated GPU: %s started early, and has not waited by line %u\n",
            w->block->launch->kernel->name, in->line);
    w->block->fault = CUDA_ERROR_LAUNCH_FAILED;
}

/* Runs a branch, call, return or barrier for one lane, whose `next` is the instruction after. */
static void transfer(warp *w, const instruction *code, const instruction *in, u32 lane) {
    if (in->opcode == OP_bra) {
        w->next[lane] = (u32)*in->operands->base;
    } else if (in->opcode == OP_brx) {
        const instruction *targets = &code[*in->operands[1].base];
        w->next[lane] = (u32)*targets->operands[(u32)get(w, in->operands, lane)].base;
    } else if (in->opcode == OP_call) {
        call(w, in, lane);
    } else if (in->opcode == OP_trap) {
        w->block->fault = CUDA_ERROR_LAUNCH_FAILED;
    } else if (in->opcode == OP_ret && w->call_depth[lane]) {
        finish_call(w, code, lane);
    } else if (in->opcode == OP_ret || in->opcode == OP_exit) {
        require_wait(w, in, 1U << lane);
        w->live &= ~(1U << lane);
    } else if (!HAS(in, warp)) {
        w->at_barrier |= 1U << lane;
        w->block->voters++;
        if (HAS(in, red)) w->block->votes += get(w, &in->operands[in->count - 1], lane) & 1;
    }
}

static void execute(warp *w, const instruction *in, u32 lanes) {
    if (in->opcode >= OP_st && in->opcode <= OP_red && in->space == GLOBAL)
        require_wait(w, in, lanes);
    if (in->opcode == OP_griddepcontrol && HAS(in, wait)) w->early &= ~lanes;
    if (in->opcode < OP_ld)
        run_arithmetic(w, in, lanes);
    else if (in->opcode <= OP_cp)
        access_memory(w, in, lanes);
    else if (in->opcode == OP_activemask)
        EACH(lane, lanes)
            set(w, in->operands, lane, lanes);
    else if (in->opcode >= OP_shfl)
        run_exchange(w, in, lanes);
}

/* Lanes in the deepest call go first, and then those furthest behind, so that the others can be
 * caught up with. */
static u32 choose_lanes(const warp *w, u32 candidates) {
    u32 first = (u32)__builtin_ctz(candidates), chosen = 0;
    EACH(lane, candidates)
        if (w->call_depth[lane] != w->call_depth[first] ? w->call_depth[lane] > w->call_depth[first]
                                                        : w->next[lane] < w->next[first])
            first = lane;
    EACH(lane, w->live & ~w->at_barrier)
        if (w->next[lane] == w->next[first]) chosen |= 1U << lane;
    return chosen;
}

/* Runs some lanes until they branch, must wait, or may meet others. Lanes stop waiting for the
 * rest of their warp once nothing else can run. */
static void step(warp *w) {
    const instruction *code = w->block->launch->kernel->module->instructions;
    const u32 ready = w->live & ~w->at_barrier & ~w->awaiting_lanes;
    const u32 present = choose_lanes(w, ready ? ready : w->awaiting_lanes);
    const instruction *in = &code[w->next[__builtin_ctz(present)]];
    u32 lanes;
    w->awaiting_lanes &= ~present;
    for (;; in++) {
        lanes = in->guard.register_number || !in->guard.constant ? 0 : present;
        EACH(lane, in->guard.register_number ? present : 0)
            lanes |= (u32)(get(w, &in->guard, lane) & 1) << lane;
        if (in->is_join && ready && lacks_members(w, in, lanes, present)) {
            w->awaiting_lanes |= present;
            return;
        }
        device_clock += INSTRUCTION_COST;
        if (in->opcode >= OP_bar) break;
        execute(w, in, lanes);
        if (in[1].is_join || w->block->fault) break;
    }
    EACH(lane, present)
        w->next[lane] = (u32)(in + 1 - code);
    EACH(lane, in->opcode >= OP_bar ? lanes : 0)
        transfer(w, code, in, lane);
}

static void start_warp(warp *w, u32 number, u64 block_number) {
    const launch *l = w->block->launch;
    w->live = w->at_barrier = w->awaiting_lanes = 0;
    w->early = l->starts_early ? UINT32_MAX : 0;
    EACH(lane, UINT32_MAX) {
        u64 thread = number * 32 + lane, place = block_number;
        for (int axis = 0; axis < 3; thread /= l->block[axis], place /= l->grid[axis++]) {
            w->registers[TID + axis][lane] = thread % l->block[axis];
            w->registers[NTID + axis][lane] = l->block[axis];
            w->registers[CTAID + axis][lane] = place % l->grid[axis];
            w->registers[NCTAID + axis][lane] = l->grid[axis];
        }
        const u32 own = 1U << lane, below = own - 1;
        const u32 masks[] = {own, below, own | below, ~(own | below), ~below};
        for (size_t i = 0; i < COUNT_OF(masks); i++)
            w->registers[LANEMASK + i][lane] = masks[i];
        w->registers[LANEID][lane] = lane;
        w->registers[WARPID][lane] = number;
        w->next[lane] = l->kernel->start;
        w->call_depth[lane] = 0;
        if (!thread) w->live |= own;
    }
}

static void pass_barrier(warp *w) {
    const block *b = w->block;
    EACH(lane, w->at_barrier) {
        const instruction *in = &b->launch->kernel->module->instructions[w->next[lane] - 1];
        if (HAS(in, red))
            set(w, in->operands, lane,
                HAS(in, popc)  ? b->votes
                : HAS(in, and) ? b->votes == b->voters
                               : b->votes > 0);
    }
    w->at_barrier = 0;
}

/* Warps take turns, so one may spin until another writes. */
static void run_block(block *b, warp *warps, u32 count) {
    for (u32 live = 1; live && !b->fault;) {
        u32 running = live = 0;
        for (warp *w = warps; w < warps + count; w++) {
            for (int turn = 0; turn < 1000 && w->live & ~w->at_barrier && !b->fault; turn++)
                step(w);
            live |= w->live;
            running |= w->live & ~w->at_barrier;
        }
        if (running) continue;
        for (warp *w = warps; w < warps + count; w++)
            pass_barrier(w);
        b->votes = b->voters = 0;
    }
}

static void mark_symbols(const function *f, bool is_used) {
    for (u32 i = f->start; i < f->end; i++) {
        const instruction *in = &f->module->instructions[i];
        for (const operand *o = in->operands; o < in->operands + in->count; o++) {
            if (!o->symbol || o->symbol->is_used == is_used) continue;
            o->symbol->is_used = is_used;
            if (o->symbol->function) mark_symbols(o->symbol->function, is_used);
        }
    }
}

/* Variables without a size are the dynamic memory, which follows the rest. */
u32 lay_out_shared_memory(const function *kernel) {
    const module *m = kernel->module;
    u64 end = FIRST_SHARED_ADDRESS;
    mark_symbols(kernel, true);
    for (u32 i = 0; i < m->shared_count; i++) {
        symbol *s = m->shared_variables[i];
        if (!s->is_used || !s->bytes) continue;
        s->address = round_up(end, s->alignment);
        end = s->address + s->bytes;
    }
    for (u32 i = 0; i < m->shared_count; i++) {
        symbol *s = m->shared_variables[i];
        if (s->is_used && !s->bytes) s->address = end = round_up(end, 16);
    }
    mark_symbols(kernel, false);
    return (u32)end - FIRST_SHARED_ADDRESS;
}

/* SIMULATED_GPU_MISHAP names what befalls any launch with blocks of 512, which only a tuner makes.
 */
static bool suffers(const launch *l, const char *mishap) {
    const char *chosen = getenv("SIMULATED_GPU_MISHAP");
    return l->block[0] == 512 && chosen && strcmp(chosen, mishap) == 0;
}

CUresult launch_run(launch *l) {
    if (suffers(l, "idle")) return CUDA_SUCCESS;
    if (suffers(l, "fault")) return CUDA_ERROR_ILLEGAL_ADDRESS;
    if (suffers(l, "crash")) abort();
    if (suffers(l, "hang")) pause();
    const module *m = l->kernel->module;
    const u32 count = (u32)divide_up((u64)l->block[0] * l->block[1] * l->block[2], 32);
    block b = {l, .local_bytes = m->local_bytes};
    b.shared_bytes =
        FIRST_SHARED_ADDRESS + lay_out_shared_memory(l->kernel) + l->dynamic_shared_bytes;
    b.shared = calloc(b.shared_bytes, 1);
    u64(*registers)[32] = calloc((size_t)count * m->register_count, sizeof *registers);
    u8 *local = calloc((size_t)count * 32, b.local_bytes + 1);
    if (!b.shared || !registers || !local) abort();
    warp warps[32];
    for (size_t i = 0; i < count; i++)
        warps[i] = (warp){&b, registers + i * m->register_count, local + i * 32 * b.local_bytes};

    device_clock += LAUNCH_COST;
    for (u64 number = 0; number < (u64)l->grid[0] * l->grid[1] * l->grid[2] && !b.fault; number++) {
        for (u32 i = 0; i < count; i++)
            start_warp(&warps[i], i, number);
        run_block(&b, warps, count);
    }
    free(b.shared);
    free(registers);
    free(local);
    return b.fault;
}

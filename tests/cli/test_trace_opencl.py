import json
import shutil

import pytest
from opencl_programs import COPY, COPY_LAUNCH, counts

COPY_COUNTS = {(3, "from", "load"): (32, 256), (3, "to", "store"): (32, 128)}

TILE = """
__kernel void k(__global float *to, __global float *from) {
    __local float tile[32][32];
    int x = get_local_id(0), y = get_local_id(1), i = get_global_id(1) * 64 + get_global_id(0);
    tile[y][x] = from[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[i] = tile[x][y];
}
"""


# ---- Counts, each worked out by hand ----


def test_a_trace_names_the_file_line_array_and_argument(runner):
    kernel = runner.kernel("trace", COPY, COPY_LAUNCH, launches=3)
    assert (kernel["name"], kernel["launches"], kernel["sampled"]) == ("k", 3, False)
    assert 0 < kernel["seconds"] < 10
    assert counts(kernel) == COPY_COUNTS
    assert {(a["file"], a["array"], a["argument"]) for a in kernel["accesses"]} == {
        ("kernel.cl", "to", 0),
        ("kernel.cl", "from", 1),
    }


def test_lanes_that_diverge_meet_again(runner):
    """Counting each lane's n-th visit to a line as one request would get lines 5 and 8 wrong."""
    source = """
__kernel void k(__global float *a, __global float *b, __global float *c, __global float *d) {
    int i = get_global_id(0);
    for (int turn = 0; turn < 8; turn++) {
        if (i % 4 != turn % 4) continue;
        a[turn * 32 + i] = 1;
    }
    for (int outer = 0; outer < 2; outer++)
        for (int inner = 0; inner <= i / 16; inner++) b[(outer * 2 + inner) * 32 + i] = 2;
    for (int turn = 0; turn < 100; turn++)
        if (a[turn % 4 * 32 + i] == 1) break;
    c[i] = 3;
    if (i < 8) return;
    d[i] = 4;
}"""
    found = counts(runner.kernel("trace", source, "32 32" + " zeros:256" * 4))
    assert found[5, "a", "store"] == (8, 32)
    assert found[8, "b", "store"] == (4, 12)
    assert found[11, "c", "store"] == (1, 4)
    assert found[13, "d", "store"] == (1, 3)


def test_local_arrays_have_names_and_conflicts(runner):
    assert counts(runner.kernel("trace", TILE, "64x64 32x32 zeros:4096 floats:4096")) == {
        (4, "from", "load"): (128, 512),
        (4, "tile", "store"): (128, 128),
        (6, "tile", "load"): (128, 128 * 32),
        (6, "to", "store"): (128, 512),
    }


@pytest.mark.parametrize(("card", "turns"), [("sm_75", 8), ("h100", 1)])
def test_lanes_that_only_count_share_a_turn_from_ampere(runner, tmp_path, card, turns):
    source = """
__kernel void k(__global int *out) {
    __local int bins[32];
    int i = get_local_id(0);
    atomic_inc(&bins[i / 8]);
    atomic_add(&bins[i / 8], 1);
    atomic_add(&bins[i / 8], 2);
    out[i] = atomic_inc(&bins[i / 8]);
}"""
    saved = tmp_path / "bins.trace"
    kernel = runner.kernel(f"trace --card={card} --save={saved}", source, "32 32 zeros:32")
    found = [counts(kernel)[line, "bins", "atomic"][1] for line in range(4, 8)]
    assert found == [turns, turns, 8, 8]
    assert runner.lanewise.json("trace", "--load", saved, "--card", card)["kernels"] == [kernel]


def test_vectors_structs_atomics_and_group_copies(runner):
    source = """
typedef struct { float x, y, z; } point;
__kernel void k(__global float4 *v, __global point *p, __global int *n, __global float *f,
                __local float *l, __constant float *c, __global int *unused) {
    int i = get_global_id(0);
    v[i] = (float4)(i, 1, 2, c[3]);
    point own = p[i];
    atomic_add(&n[i % 2 * 8], own.x + own.y + own.z);
    vstore2(vload4(i + 64, f).lo, i, f);
    event_t copied = async_work_group_strided_copy(l, f + 1024, 96, 2, 0);
    wait_group_events(1, &copied);
    n[64 + i] = l[2 * i] + v[64 + i].y;
}"""
    launch = "32 32 zeros:512 floats:96 zeros:128 floats:2048 local:384 floats:4 null"
    assert counts(runner.kernel("trace", source, launch)) == {
        (5, "c", "load"): (1, 1),
        (5, "v", "store"): (1, 16),
        (6, "p", "load"): (3, 36),
        (7, "n", "atomic"): (1, 2),
        (8, "f", "load"): (1, 16),
        (8, "f", "store"): (1, 8),
        (9, "f", "load"): (3, 24),
        (9, "l", "store"): (3, 3),
        (11, "l", "load"): (1, 2),
        (11, "v", "load"): (1, 16),
        (11, "n", "store"): (1, 4),
    }


def test_a_vector_of_three_moves_whole(runner):
    source = COPY.replace("float", "float3").replace("2 * i]", "i] * 2")
    found = counts(runner.kernel("trace", source, "32 32 zeros:128 floats:128"))
    assert found == {(3, "from", "load"): (1, 16), (3, "to", "store"): (1, 16)}


def test_offsets_sub_buffers_and_a_local_size_left_to_the_driver(runner):
    launch = "1024 0 zeros:2048 part:0:0:1056"
    source = COPY.replace("from[2 * i]", "from[i / 2]").replace("to[i]", "to[i + 1000]")
    found = counts(runner.kernel("trace", source, launch, offset=1))
    assert found == {(3, "from", "load"): (32, 96), (3, "to", "store"): (32, 160)}


def test_includes_macros_and_options_keep_their_lines(runner):
    (runner.folder / "a b").mkdir()
    (runner.folder / "a b" / "body.h").write_text(
        '#pragma once\n#include "body.h"\n\nKERNEL { to[get_global_id(0)] = get(from); }\n'
    )
    source = """\ufeff#if 0\r
#include "a b/body.h"\r
#endif\r
#define KERNEL __kernel void k(__global float *to, \\\r
                               __global float *from)\r
float get(__global float *p) { return p[STRIDE * get_global_id(0)]; }\r
#include "a b/body.h"\r
#include "a b/body.h"\r
"""
    options = "-D STRIDE=2 -I . -cl-fast-relaxed-math -cl-std=CL3.0"
    kernel = runner.kernel("trace", source, COPY_LAUNCH, options=options)
    assert {
        (a["file"].split("/")[-1], a["line"], a["transactions"]) for a in kernel["accesses"]
    } == {
        ("body.h", 4, 256),
        ("body.h", 4, 128),
    }


def test_units_that_are_compiled_and_linked(runner):
    (runner.folder / "header.txt").write_text("float get(__global float *p);\n")
    (runner.folder / "other.cl").write_text(
        '#include "embedded.h"\nfloat get(__global float *p) { return p[2 * get_global_id(0)]; }\n'
    )
    source = '#include "embedded.h"' + COPY.replace("from[2 * i]", "get(from)")
    kernel = runner.kernel("trace", source, COPY_LAUNCH, how="link")
    assert counts(kernel) == {(2, "from", "load"): (32, 256), (7, "to", "store"): (32, 128)}


@pytest.mark.parametrize("card", ["mi300x", "gtx280"])
def test_other_cards_agree_with_explain(runner, lanewise, card):
    kernel = runner.kernel(f"trace --card {card}", COPY, COPY_LAUNCH)
    pattern = ["to[x] = from[2*x]", "--threads=1024", "--block=64", f"--card={card}"]
    store, load = lanewise.json("explain", *pattern)["accesses"]
    assert counts(kernel) == {
        (3, "from", "load"): (load["requests"], load["transactions"]),
        (3, "to", "store"): (store["requests"], store["transactions"]),
    }
    assert load["requests"] == {"mi300x": 16, "gtx280": 64}[card]


@pytest.mark.parametrize(
    ("body", "launch", "requests"),
    [
        ("if (x < 2000 && y < 2001) a[y * 2048 + x] = 1;", "2048x2016 32x32", 63 * 2001),
        ("if (x <= y) a[y * 2048 + x] = 1;", "2048x2048 32x8", 32 * 64 * 65 // 2),
        ("for (int i = 0; i < y; i++) a[i * 2048 + x] = 1;", "2048x512 32x8", 64 * 511 * 256),
    ],
    ids=["edges", "triangle", "growing loop"],
)
def test_a_sample_is_within_three_percent(runner, body, launch, requests):
    source = f"""__kernel void k(__global char *a) {{
        int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_global_id(1);
        {body}
    }}"""
    kernel = runner.kernel("trace", source, f"{launch} zeros:{1 << 20}")
    assert kernel["sampled"]
    assert counts(kernel)[3, "a", "store"][0] == pytest.approx(requests, rel=0.03)


def test_exact_counts_every_group(runner):
    source = "__kernel void k(__global int *a) { if (get_group_id(0) == 7777) a[0] = 1; }"
    kernel = runner.kernel("trace --exact", source, "20000 1 zeros:1")
    assert not kernel["sampled"]
    assert counts(kernel) == {(1, "a", "store"): (1, 1)}


def test_a_loop_too_long_to_simulate_is_cut_short_and_said_to_be(runner):
    source = """__kernel void k(__global int *a, __global int *b) {
        for (int i = 0; i < 1 << 20; i++) a[get_global_id(0)] += b[i % 32];
    }"""
    kernel = runner.kernel("trace", source, "32 32 zeros:32 zeros:32")
    requests, sectors = counts(kernel)[2, "a", "store"]
    assert 1000 < requests < 1 << 20
    assert sectors == 4 * requests
    assert "too long to simulate" in " ".join(kernel["advice"])


def test_what_is_left_out_is_said(runner):
    source = """
__constant float table[] = {1, 2, 3, 5};
__kernel void k(__global float *to, __global float *from) {
    int i = get_global_id(0);
    to[i] = table[i % 4] + from[i + 1];
    if (i == 0) printf("from the kernel\\n");
}"""
    done = runner.command("trace", source, "30 30 zeros:30 floats:30")
    text = " ".join(done.stdout.split())
    assert "outside their arrays" in text
    assert "__constant tables" in text
    assert text.count("from the kernel") == 1


# ---- Programs ----


@pytest.mark.parametrize(
    ("how", "through", "launches"),
    [
        ("inspect", "env -u LD_PRELOAD", 1),
        ("inspect old-queue", "env -u OPENCL_LAYERS", 1),
        ("inspect out-of-order user-event", "", 1),
        ("no-host-access refused", "", 1),
        ("threads fork", "", 5),
        ("sudden-exit", "timeout 100", 1),
    ],
)
def test_the_program_sees_no_difference(runner, how, through, launches):
    alone = runner.run([], COPY, COPY_LAUNCH, how=how)
    files = sorted(runner.folder.iterdir())
    done = runner.command("trace --json", COPY, COPY_LAUNCH, through, how=how)
    assert (alone.returncode, done.returncode, done.stderr) == (0, 0, alone.stdout)
    assert sorted(runner.folder.iterdir()) == files
    (kernel,) = json.loads(done.stdout)["kernels"]
    assert (kernel["launches"], counts(kernel)) == (launches, COPY_COUNTS)
    assert kernel["seconds"] > 0


def test_a_program_that_asks_for_profiling_gets_it(runner):
    done = runner.command("trace", COPY, COPY_LAUNCH, how="inspect profile")
    assert "properties 2 in 24 bytes, profiling gives 0" in done.stdout


def test_the_chosen_launch_sees_what_earlier_ones_left(runner):
    source = """__kernel void k(__global int *step, __global int *a) {
        int i = get_global_id(0);
        a[i * step[i]++] = 1;
    }"""
    kernel = runner.kernel("trace --launch 3", source, "32 32 zeros:32 zeros:128", launches=4)
    assert counts(kernel)[3, "a", "store"] == (1, 8)


def test_a_crash_is_named(runner):
    done = runner.command("trace", COPY, COPY_LAUNCH, how="crash")
    assert done.returncode == 1
    assert "Abort" in done.stderr


@pytest.mark.parametrize(
    ("parameter", "argument", "how", "words"),
    [
        ("__global float *p", "zeros:1", "binary", "made from a binary"),
        ("__read_only image2d_t p", "image", "", "argument 0 is an image"),
        ("sampler_t p", "sampler", "", "argument 0 is a sampler"),
        ("__global float *p", "svm", "", "shared virtual memory"),
        ("__global float *p", "zeros:1", "user-event abandon", "ended before its launch had run"),
        ("__global float *p", "zeros:4000000", "", "too large to copy"),
    ],
)
def test_a_launch_that_cannot_be_captured_says_why(runner, parameter, argument, how, words):
    source = f"__kernel void k({parameter}) {{}}"
    done = runner.command("trace --json --capture-limit 8MiB", source, f"1 1 {argument}", how=how)
    assert words in json.loads(done.stdout)["kernels"][0]["problem"]


def test_source_that_oclgrind_lacks_a_function_for_says_which(runner):
    source = "__kernel void k(__global int *a) { a[0] = __builtin_popcount(a[1]); }"
    done = runner.command("trace --json", source, "1 1 zeros:2")
    assert "ctpop" in json.loads(done.stdout)["kernels"][0]["problem"]


def test_without_oclgrind_it_says_what_to_install_and_still_tunes_shapes(runner, tmp_path):
    built = runner.lanewise.path
    (tmp_path / "helpers").mkdir()
    for hook in (built.parent / "helpers").glob("*hook.so"):
        shutil.copy(hook, tmp_path / "helpers")
    runner.lanewise.path = shutil.copy(built, tmp_path)
    done = runner.command("trace", COPY, COPY_LAUNCH)
    assert "liboclgrind-dev" in done.stdout + done.stderr
    kernel = runner.kernel("tune --budget 1", COPY, COPY_LAUNCH)
    assert {e["kind"] for c in kernel["candidates"] for e in c["edits"]} == {"block"}
    assert "liboclgrind-dev" in " ".join(kernel["advice"])

import pytest


def first_access(lanewise, pattern, options):
    return lanewise.json("explain", pattern, *options.split())["accesses"][0]


@pytest.mark.parametrize(
    ("pattern", "options", "transactions", "moved"),
    [
        ("a[x]", "--card sm_13 --threads 32", 2, 128),
        ("a[x+1]", "--card sm_13 --threads 32", 3, 224),
        ("a[2*x]", "--card sm_13 --threads 32", 2, 256),
        ("a[31-x]", "--card sm_10 --threads 32", 32, 1024),
        ("a[31-x]", "--card sm_20 --threads 32", 1, 128),
        ("a[x+32*y]", "--card sm_20 --block 32x32", 32, 32 * 128),
        ("a[y+32*x]", "--card sm_20 --block 32x32", 1024, 1024 * 128),
        ("a[1+x+32*y]", "--card sm_20 --block 32x32", 64, 64 * 128),
        ("a[64*x]", "--card gt520 --threads 32", 32, 32 * 128),
        ("a[64*x]", "--card gt520 --threads 32 --path l2", 32, 32 * 32),
        ("a[x%5]", "--card sm_90 --threads 32 --path constant", 5, 20),
        ("a[x]", "--card gcn --threads 64", 4, 256),
    ],
)
def test_transactions_follow_each_generation(lanewise, pattern, options, transactions, moved):
    access = first_access(lanewise, pattern, options)
    assert (access["transactions"], access["bytes_moved"]) == (transactions, moved)


@pytest.mark.parametrize(
    ("pattern", "options", "wavefronts", "conflicts"),
    [
        ("a[4*threadIdx.x]", "--card sm_90 --threads 64 --block 32", 8, 6),
        ("a[x]", "--card sm_90 --threads 32 --type float4", 4, 0),
        ("a[x]", "--card sm_13 --threads 16 --type float4", 16, 12),
        ("a[threadIdx.x*33 + threadIdx.y]", "--card sm_90 --block 32x32", 32, 0),
        ("a[x/8] += 1", "--card sm_80 --threads 32 --type int", 1, 0),
        ("atomic_inc(&a[x/8*32])", "--card sm_120 --threads 32 --type uint", 4, 3),
        ("a[x/8] += 1", "--card sm_75 --threads 32 --type int", 8, 7),
        ("a[x/8] += 2", "--card sm_80 --threads 32 --type int", 8, 7),
        ("a[x/8] += 1", "--card sm_80 --threads 32 --type float", 8, 7),
    ],
)
def test_bank_conflicts(lanewise, pattern, options, wavefronts, conflicts):
    access = first_access(lanewise, pattern, options + " --space shared")
    assert (access["wavefronts"], access["conflicts"]) == (wavefronts, conflicts)


def test_agrees_with_nsight_compute_on_seeded_patterns(lanewise, root):
    assert lanewise.disagreements_with_counters(root / "tests/data/h100-counters.jsonl") == []


@pytest.mark.parametrize(
    ("options", "blocks", "warps"),
    [
        ("--card sm_20 --block 256 --registers 25 --shared 3568", 4, 32),
        ("--card sm_20 --block 768 --registers 21 --shared 24576", 1, 24),
        ("--card sm_20 --block 768 --registers 20 --shared 24576", 2, 48),
        ("--card gtx280 --block 15x7 --registers 10 --shared 420", 8, 32),
        ("--card gtx470 --block 15x7 --registers 10 --shared 420", 8, 32),
        ("--card sm_13 --block 1024", 0, 0),
        ("--card sm_90 --block 1024 --registers 128", 0, 0),
    ],
)
def test_occupancy(lanewise, options, blocks, warps):
    occupancy = lanewise.json("explain", "a[x]", *options.split())["occupancy"]
    assert (occupancy["blocks"], occupancy["warps"]) == (blocks, warps)


def test_names_the_padding_that_removes_conflicts(lanewise):
    words = ["explain", "a[threadIdx.x][threadIdx.y]", "--block=32x32", "--space=shared"]
    assert "33" in " ".join(lanewise.json(*words)["verdict"])
    assert lanewise.json(*words, "--shape=33x32")["accesses"][0]["conflicts"] == 0


def test_limits_are_answers(lanewise):
    texture = lanewise.json("explain", "a[x]", "--card=sm_35", "--path=texture", "--shape=3GB")
    assert "134,217,728" in texture["obstacles"][0]
    assert "read-only" in texture["obstacles"][0]
    grid = lanewise.json("explain", "a[x]", "--card=c1060", "--threads=2^17", "--block=1")
    assert "65,535" in grid["obstacles"][0]


def test_lists_accesses_in_written_order_and_counts_skipped_edges(lanewise):
    nested = lanewise.json("explain", "b[x] = a[idx[x]]", "--indices=uniform", "--threads=64")
    assert [access["array"] for access in nested["accesses"]] == ["b", "a", "idx"]
    stencil = lanewise.json("explain", "a[y-1][x] + a[y][x+1]", "--threads=64x16")
    assert [access["skipped"] for access in stencil["accesses"]] == [64, 16]


def test_samples_only_past_four_million_accesses(lanewise):
    for threads, sampled in ((2**22, False), (2**30, True)):
        result = lanewise.json("explain", "a[2*x]", "--threads", threads)
        assert result["sampled"] == sampled
        assert result["accesses"][0]["bytes_moved"] == 8 * threads


@pytest.mark.parametrize("spelling", ["gtx470", "GTX 470", "GeForce GTX-470"])
def test_cards_in_any_spelling(lanewise, spelling):
    assert lanewise.json("explain", "a[x]", "--card", spelling)["architecture"] == "sm_20"


def test_a_saved_profile_is_a_card(lanewise, root):
    saved = root / "data/cards/h100.json"
    assert lanewise.json("explain", "a[x]", "--card", saved)["architecture"] == "sm_90"


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1 + 2*3 << 1", 14),
        ("-7 / 2 + 10", 7),
        ("-7 % 4 + 5", 2),
        ("6 & 3 | 8 ^ 1", 11),
        ("1 ? 2 : 0 ? 3 : 4", 2),
        ("0 && 1/0", 0),
        ("min(0x20, 010) + max(w, 1u)", 13),
        ("(1 << 40) >> 33", 128),
    ],
)
def test_indices_are_c_expressions(lanewise, expression, value):
    result = lanewise.json("explain", f"a[{expression}]", "-Dw=5", "--threads=1")
    assert result["arrays"][0]["width"] == value + 1

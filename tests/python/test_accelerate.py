"""accelerate() keeps PyTorch's meaning. Most calls are forced, since small ones would be left."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import nullcontext
from pathlib import Path

import lanewise
import pytest
from conftest import required
from lanewise import _core

torch = required("torch")
from torch._subclasses import FakeTensorMode  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.nn.functional import embedding  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
H100 = 132, 50 << 20, 227 << 10
NAN = float("nan")
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="there is no CUDA device")
needs_cpu = pytest.mark.skipif(DEVICE != "cpu", reason="on a GPU it ends the process")
thorough = pytest.mark.skipif(
    not os.environ.get("LANEWISE_TEST_THOROUGH"), reason="LANEWISE_TEST_THOROUGH is not set"
)


def operands(index=(3, 0, 3, 5, 3, 1)):
    """A table of 7 rows, indices, and a row for each. Whole numbers make every sum exact."""
    torch.manual_seed(0)
    table, values = (torch.randint(-9, 9, (n, 3)).float().to(DEVICE) for n in (7, len(index)))
    return table, torch.tensor(index, device=DEVICE), values


def wide(index):
    return index[:, None].expand(-1, 3)


def sparse(index, values):
    return torch.sparse_coo_tensor(index[None], values, check_invariants=True)


def assigned(table, index, values):
    table[index] = values
    return table


def outcome(function, arguments, context, wants_gradient=False):
    """All that a caller can see."""
    leaves = [a.clone().requires_grad_(wants_gradient and a.is_floating_point()) for a in arguments]
    table = leaves[0].clone()
    try:
        with context:
            result = function(table, *leaves[1:])
            if result.requires_grad:
                result.backward(torch.arange(result.numel()).view(result.shape).to(result))
    except (RuntimeError, IndexError, ValueError) as error:
        return [table], (type(error), str(error))
    facts = result.stride(), result is table, result._version, table._version, type(result)
    return [result, table, *(leaf.grad for leaf in leaves)], facts


def compare(function, arguments, wants_gradient=False):
    expected = outcome(function, arguments, nullcontext(), wants_gradient)
    report = lanewise.accelerate(force=True)
    got = outcome(function, arguments, report, wants_gradient)
    assert got[1] == expected[1]
    torch.testing.assert_close(got[0], expected[0], equal_nan=True)
    return report


def reduction(name, include_self):
    return lambda t, i, v: t.scatter_reduce_(0, wide(i), v, name, include_self=include_self)


WRAPPING = {
    "x[i]": lambda t, i, v: t[i],
    "take": lambda t, i, v: t.take(i),
    "x[i] = 2": lambda t, i, v: assigned(t, i, 2.0),
    "index_put_": lambda t, i, v: t.index_put_((i,), v, accumulate=True),
    "index_put": lambda t, i, v: t.index_put((i,), v[0], accumulate=True),
    "put_": lambda t, i, v: t.put_(i, v[:, 0].clone(), accumulate=True),
}
NOT_WRAPPING = {
    "index_select": lambda t, i, v: t.index_select(-2, i),
    "gather": lambda t, i, v: t[:, 0].clone().gather(0, i),
    "gather of rows": lambda t, i, v: t.gather(0, wide(i)),
    "index_add_": lambda t, i, v: t.index_add_(0, i, v),
    "index_add": lambda t, i, v: t.index_add(0, i, v, alpha=-2.5),
    "scatter_add_": lambda t, i, v: t.scatter_add_(0, wide(i), v),
    "scatter_add of a longer source": lambda t, i, v: t.scatter_add(0, wide(i)[:5], v),
    "sum": reduction("sum", False),
    "mean": reduction("mean", False),
    "mean with self": reduction("mean", True),
    "prod": reduction("prod", False),
    "amax": reduction("amax", False),
    "amax with self": lambda t, i, v: t.scatter_reduce(0, wide(i), v, "amax"),
    "embedding": lambda t, i, v: embedding(i.view(2, 3), t, padding_idx=5),
    "embedding by frequency": lambda t, i, v: embedding(i, t, scale_grad_by_freq=True),
}
SPELLINGS = WRAPPING | NOT_WRAPPING


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_is_served_forward_and_back(name):
    report = compare(SPELLINGS[name], operands(), wants_gradient=True)
    assert report.served >= 2
    assert not [reason for _, reason in report.calls if "bad index" in reason]


@pytest.mark.parametrize("name", WRAPPING)
def test_a_negative_index_counts_from_the_end(name):
    assert compare(WRAPPING[name], operands((3, -1, -7, 5, 3, 1))).served == 1


@needs_cpu
@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("bad", [-1, -99, 99, 2**32 + 1])
def test_a_bad_index_raises_pytorchs_error(name, bad):
    report = compare(SPELLINGS[name], operands((3, 0, 3, 5, bad, 1)))
    assert report.served == (name in WRAPPING and bad == -1)


def test_bincount():
    _, index, values = operands()
    assert compare(lambda i: i.bincount(minlength=9), [index]).served == 1
    assert compare(lambda i, w: i.bincount(w), [index, values[:, 0]]).served == 1
    assert compare(lambda i: (i - 1).bincount(), [index]).served == 0
    assert compare(lambda i: i.bincount(minlength=-1), [index]).served == 0
    assert compare(lambda i: i.bincount(i), [index]).served == 0  # PyTorch gives float64


def test_nan_propagates_unless_its_cell_is_left_out():
    table, index, values = operands()
    table[0], table[2], values[0, 1] = NAN, NAN, NAN
    for include_self in (False, True):
        assert compare(reduction("amax", include_self), (table, index, values)).served == 1


LEFT = {
    "a mask": lambda t, i, v: t[t > 0],
    "a mask of bytes": lambda t, i, v: t[torch.ones(7, dtype=torch.uint8, device=DEVICE)],
    "indices that broadcast": lambda t, i, v: t[i[:, None], i[None, :2] % 3],
    "a transposed table": lambda t, i, v: t.t()[i % 3],
    "a transposed index": lambda t, i, v: t[i.view(2, 3).t()],
    "no indices": lambda t, i, v: t.index_select(0, i[:0]),
    "an index for each element": lambda t, i, v: t.gather(0, i.view(2, 3)),
    "float indices": lambda t, i, v: t.index_select(0, i.float()),
    "no such axis": lambda t, i, v: t.index_select(2, i),
    "32-bit indices for take": lambda t, i, v: t.take(i.int()),
    "values of another type": lambda t, i, v: t.index_add_(0, i, v.half()),
    "values that would broadcast": lambda t, i, v: t.index_add_(0, i, v[:, :1]),
    "values that do not broadcast": lambda t, i, v: t.index_put_((i,), v[:4]),
    "too few values": lambda t, i, v: t.scatter_add_(0, wide(i), v[:4]),
    "a complex alpha": lambda t, i, v: t.index_add_(0, i, v, alpha=1j),
    "too large an alpha": lambda t, i, v: t.index_add_(0, i, v, alpha=1e300),
    "a fraction of an integer": lambda t, i, v: t.long().index_add_(0, i, v.long(), alpha=1.5),
    "no such reduction": lambda t, i, v: t.scatter_reduce_(0, wide(i), v, "median"),
    "values in the table": lambda t, i, v: t.index_add_(0, i, t[1:]),
    "an expanded table": lambda t, i, v: t[:1].expand(7, 3).index_add_(0, i, v),
    "a type without kernels": lambda t, i, v: t.to(torch.uint32).index_add(
        0, i, v.to(torch.uint32)
    ),
    "a sparse table": lambda t, i, v: sparse(i, v).index_select(0, i)._values() + 0,
    "a meta table": lambda t, i, v: torch.ones(t.to("meta")[i.to("meta")].shape),
}


@pytest.mark.filterwarnings("ignore:indexing with dtype")
@pytest.mark.parametrize("name", LEFT)
def test_other_calls_get_pytorchs_result_or_error(name):
    report = compare(LEFT[name], operands())
    assert (report.served, report.passed > 0) == (0, True)


def test_pytorchs_warnings_arrive():
    with lanewise.accelerate(force=True), pytest.warns(UserWarning, match="uint8"):
        LEFT["a mask of bytes"](*operands())


def test_a_saved_table_that_changed_is_refused():
    table, index, values = operands()
    saved = table.requires_grad_().exp()
    with lanewise.accelerate(force=True) as report, torch.no_grad():
        saved.index_add_(0, index, values)
    assert report.served == 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        saved.sum().backward()


class Logged(torch.Tensor):
    seen = []  # noqa: RUF012

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        cls.seen.append(function)
        return super().__torch_function__(function, types, args, kwargs or {})


class LoggingMode(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        Logged.seen.append(function)
        return function(*args, **(kwargs or {}))


def under(context):
    def run(t, i, v):
        with context():
            return t.index_add(0, i, v)[i].to(torch.float32, copy=True)

    return lambda *arguments: run(*arguments).clone()


CONTEXTS = {
    "subclass": lambda t, i, v: (
        t.as_subclass(Logged).index_add_(0, i, v)[i].as_subclass(torch.Tensor)
    ),
    "mode": under(LoggingMode),
    "inference": under(torch.inference_mode),
    "autocast": under(lambda: torch.autocast(DEVICE)),
    "default device": under(lambda: torch.device("meta")),
    "negative view": lambda t, i, v: t._neg_view().index_add_(0, i, v._neg_view()) + 0,
    "grad": lambda t, i, v: torch.func.grad(lambda t: t[i].square().sum())(t),
    "jvp": lambda t, i, v: torch.func.jvp(lambda t: t[i].square(), (t,), (t,))[1],
    "vmap": lambda t, i, v: torch.vmap(lambda i: t[i])(i.view(2, 3)),
    "traced": lambda t, i, v: make_fx(lambda t, i: t[i])(t, i * 0)(t, i),
}


@pytest.mark.parametrize("name", CONTEXTS)
def test_subclasses_modes_and_transforms_see_no_difference(name):
    Logged.seen.clear()
    assert compare(CONTEXTS[name], operands()).served > 0
    half = len(Logged.seen) // 2
    assert Logged.seen[:half] == Logged.seen[half:]


def test_fake_tensors_are_left():
    with lanewise.accelerate(force=True) as report, FakeTensorMode():
        table, index = torch.empty(7, 3), torch.zeros(5, dtype=torch.int64)
        assert table.index_select(0, index).shape == (5, 3)
    assert report.served == 0


@pytest.fixture
def deterministic():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def test_deterministic_mode_keeps_its_errors_and_its_bits(deterministic):
    assert compare(lambda t, i, v: t.put_(i, v[:, 0]), operands()).served == 0
    table, index = torch.zeros(7, 3, device=DEVICE), torch.randint(7, (9000,), device=DEVICE)
    values = torch.randn(9000, 3, device=DEVICE)
    with lanewise.accelerate(force=True) as report:
        sums = table.index_add(0, index, values)
        assert torch.equal(sums, table.index_add(0, index.flip(0), values.flip(0)))
    assert report.served == 2


def test_calls_of_every_thread_are_served_and_counted():
    table, index, _ = operands()
    expected, results = table[index], []

    def work():
        results.extend(torch.equal(table[index], expected) for _ in range(50))

    with lanewise.accelerate(force=True) as report:
        threads = [threading.Thread(target=work) for _ in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                step(thread)
    assert (report.served, results) == (200, [True] * 200)


def test_a_call_that_is_left_releases_the_gil():
    table, index = torch.zeros(1 << 22), torch.randint(1 << 22, (1 << 23,))
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(60)  # so this thread runs again only if the other lets go
    try:
        with lanewise.accelerate() as report:
            thread = threading.Thread(target=lambda: table[index])
            thread.start()
            while not report.passed:
                time.sleep(0)
            was_running = thread.is_alive()
            thread.join()
    finally:
        sys.setswitchinterval(switch_interval)
    assert was_running


def test_undo_nests_and_leaves_pytorch_as_it_was():
    table, index, _ = operands()
    before = torch._C._dispatch_dump("aten::index.Tensor")
    outer = lanewise.accelerate()
    table[index]
    with lanewise.accelerate(force=True) as inner:
        table[index]
    table[index]
    outer.undo()
    outer.undo()
    table[index]
    assert (outer.served, outer.passed, inner.served, inner.passed) == (1, 2, 1, 0)
    assert torch._C._dispatch_dump("aten::index.Tensor") == before
    lines = str(outer).splitlines()
    assert lines[0] == "lanewise served 1 of 3 calls"
    assert lines[1].split() == ["1", "index", "served"]
    assert lines[2].split()[:2] == ["2", "index"]
    assert ("on the CPU" if DEVICE == "cpu" else "too small") in lines[2]


# ---- The decision ----


@pytest.fixture
def h100():
    lanewise.accelerate().undo()
    _core.imagine_gpu(H100)
    yield
    _core.imagine_gpu(None)


def is_taken(name, *arguments):
    """The tensors' memory is never touched, so they may be large."""
    return _core.make_gate(name, False, lambda *_: True, lambda *_: False, None, None)(*arguments)


def measured_map():
    text = (Path(__file__).parents[2] / "docs" / "ratio-map.svg").read_text()
    for block in text.split("<g transform")[1:]:
        title, *words = re.findall(r">([^<]+)</text>", block)
        sizes = [int(float(word[:-1]) * {"k": 1e3, "M": 1e6}[word[-1]]) for word in words[:14]]
        for place, ratio in enumerate(words[14:]):
            yield title, sizes[8 + place // 8], sizes[place % 8], float(ratio)


def test_the_decision_follows_the_h100s_measured_map(h100):
    taken, left = [], []
    for title, count, cells, ratio in measured_map():
        if "uniform" not in title:
            continue
        where = torch.empty(cells), 0, torch.empty(count, dtype=torch.int32)
        is_gather = "gather" in title
        name, values = ("index_select", ()) if is_gather else ("index_add", [torch.empty(count)])
        (taken if is_taken(name, *where, *values) else left).append(ratio)
    assert len(taken) + len(left) == 96
    assert min(taken) > 1.2
    assert max(left) < 2


def test_the_decision_knows_pytorchs_ways(h100):
    table, index = torch.empty(700_000), torch.empty(5_000_000, dtype=torch.int64)
    values = torch.empty(len(index))
    assert not is_taken("index_add_", table, 0, index, values)
    assert is_taken("_index_put_impl_", table, [index], values, True)  # which sorts
    assert not is_taken("_index_put_impl_", table, [index[:999]], values[:999], True)
    assert not is_taken("index_select", torch.empty(1 << 22, 64), 0, index)


def test_a_call_that_gains_is_served_unforced(h100):
    torch.manual_seed(0)
    index = torch.randint(16, (1 << 21,))
    with lanewise.accelerate() as report:
        sums = torch.zeros(16).index_add_(0, index, torch.ones(len(index)))
        sums[index[:9]]
    assert report.calls == {("index_add_", "served"): 1, ("index", "too small to gain"): 1}
    assert torch.equal(sums.long(), index.bincount())


# ---- torch.compile ----


def layer(table, index, values):
    sums = torch.zeros_like(table).scatter_add_(0, wide(index), table[index] * values)
    tops = table.scatter_reduce(0, wide(index), values, "amax", include_self=False)
    looked_up = embedding(index, sums + tops) + table.gather(0, wide(index))
    return table.index_add(0, index, looked_up).index_select(0, index)


@thorough
@pytest.mark.parametrize("is_dynamic", [False, True])
def test_compiled_code_is_served_forward_and_back(is_dynamic):
    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, dynamic=is_dynamic)
    expected = outcome(layer, operands(), nullcontext(), True)
    report = lanewise.accelerate(force=True)
    got = outcome(compiled, operands(), report, True)
    torch.testing.assert_close(got[0], expected[0])
    served = {name for name, verdict in report.calls if verdict == "served"}
    assert served == {"index", "gather", "_index_put_impl_", "scatter_add_", "scatter_reduce_"}

    afterwards = lanewise.accelerate(force=True)
    afterwards.undo()
    torch.testing.assert_close(outcome(compiled, operands(), nullcontext(), True)[0], expected[0])

    torch.compiler.reset()  # Inductor's cache must not give the forced graph back
    report = lanewise.accelerate()
    torch.testing.assert_close(outcome(compiled, operands(), report, True)[0], expected[0])
    assert ("index", "served") not in report.calls


def test_the_compiler_pass_replaces_only_what_gains(h100):
    from lanewise._accelerate_inductor import LanewisePass
    from torch._inductor import config

    def function(table, many, few):
        return table.scatter_add(0, many, table[few].sum().expand(many.shape))

    with FakeTensorMode():
        indices = (torch.empty(n, dtype=torch.int64) for n in (200_000_000, 1000))
        graph = make_fx(function)(torch.empty(50_000_000), *indices).graph
    ours, graphs = LanewisePass(), []
    with config.patch(post_grad_custom_post_pass=graphs.append):
        ours.install()
        config.post_grad_custom_post_pass(graph)
        assert ours.uuid() is None  # the program's own pass cannot be cached
        ours.remove()
        assert config.post_grad_custom_post_pass == graphs.append
    assert graphs == [graph]
    targets = [node.args[0] if "auto" in node.name else node.target for node in graph.nodes]
    assert torch.ops.aten.index.Tensor in targets
    assert torch.ops.lanewise.scatter_add_.default in targets


# ---- The command ----


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


SCRIPT = """
import sys
assert "torch" not in sys.modules
import beside, torch
print(__name__, sys.argv[1:], torch.arange(9.0)[torch.tensor([4, 2])].tolist())
assert "torch._inductor" not in sys.modules
sys.exit(3)
"""


def test_the_command_runs_a_script_as_python_does(tmp_path):
    (tmp_path / "beside.py").touch()
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = python("-m", "lanewise", "--force", "--report", tmp_path / "script.py", "--", "--force")
    assert (ran.returncode, ran.stdout) == (3, "__main__ ['--', '--force'] [4.0, 2.0]\n")
    assert ran.stderr.startswith("lanewise served 1 of 1 calls\n")


def test_the_command_runs_a_module_and_names_a_missing_script():
    ran = python("-m", "lanewise", "-m", "calendar", "2000", "2")
    assert (ran.returncode, ran.stdout.split()[:2], ran.stderr) == (0, ["February", "2000"], "")
    ran = python("-m", "lanewise", "missing.py")
    assert ran.returncode == 2
    assert "there is no script 'missing.py'" in ran.stderr


@needs_cpu
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_its_calls_to_pytorch():
    table, index, _ = operands()
    with lanewise.accelerate(force=True) as report:
        expected = table[index]
        if (child := os.fork()) == 0:
            try:
                os._exit(0 if torch.equal(table[index], expected) and report.passed == 1 else 1)
            finally:
                os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


# ---- On a GPU ----


@needs_gpu
@pytest.mark.parametrize("name", SPELLINGS)
def test_a_served_call_never_waits_and_can_be_captured(name):
    function, (table, index, values) = SPELLINGS[name], operands()
    graph = torch.cuda.CUDAGraph()
    with lanewise.accelerate(force=True) as report:
        function(table.clone(), index, values)
        with torch.cuda.graph(graph):  # a wait would be an error here
            result = function(table.clone(), index, values)
    index.copy_(index.flip(0))
    graph.replay()
    assert report.served == 2
    torch.testing.assert_close(result, function(table.clone(), index, values))


@needs_gpu
@pytest.mark.parametrize("call", ["t[i + 99]", "t.index_select(0, i)", "t.index_add_(0, i, t + 1)"])
def test_a_bad_index_on_a_gpu_is_a_device_side_assert(call):
    ran = python(
        "-c",
        "import lanewise, torch; lanewise.accelerate(force=True)\n"
        "t, i = torch.ones(2, device='cuda'), torch.tensor([0, -1], device='cuda')\n"
        f"print({call}.tolist())",
    )
    assert (ran.returncode != 0, ran.stdout) == (True, "")
    assert "device-side assert" in ran.stderr

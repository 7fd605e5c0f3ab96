import lanewise
import pytest

torch = pytest.importorskip("torch")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="there is no CUDA device")


def ours(table, source, target):
    sums = table * 2
    lanewise.scatter(sums, target, lanewise.take(table, source).sin(), "add")
    return sums


def theirs(table, source, target):
    return (table * 2).index_add(0, target, table[source].sin())


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("wants_gradient", [False, True])
def test_values_and_gradients_are_pytorchs(is_compiled, wants_gradient):
    torch.manual_seed(1)
    table = torch.rand(50, 3, device=DEVICE, requires_grad=wants_gradient)
    edges = torch.randint(50, (2, 400), device=DEVICE).unbind()
    backend = "inductor" if DEVICE == "cuda" else "aot_eager"
    layer = torch.compile(ours, fullgraph=True, backend=backend) if is_compiled else ours
    results = [function(table, *edges) for function in (layer, theirs)]
    torch.testing.assert_close(*results)
    if wants_gradient:
        gradients = [torch.autograd.grad(result.square().sum(), table) for result in results]
        torch.testing.assert_close(*gradients, rtol=1e-4, atol=0)


def test_autograd_is_never_silently_wrong():
    weight, saved = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * saved).sum()
    lanewise.scatter(saved, [0], 5.0)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with pytest.raises(ValueError, match="gradient"):
        lanewise.scatter(saved, [0, 1, 2], weight, "max")
    with pytest.raises(ValueError, match="autograd"):
        lanewise.Plan(torch.tensor([0]), 3).take(weight)


@needs_gpu
def test_runs_on_the_current_stream():
    table, idx = torch.zeros(9, device=DEVICE), torch.tensor([3], device=DEVICE)
    lanewise.take(table, idx)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        assert lanewise.take(table.fill_(7), idx).item() == 7


@needs_gpu
def test_a_graph_defers_its_check():
    table, idx = torch.zeros(9, device=DEVICE), torch.tensor([3, 3], device=DEVICE)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        lanewise.scatter(table, idx, 1, "add")
    graph.replay()
    lanewise.synchronize()
    idx[1] = 40
    graph.replay()
    with pytest.raises(IndexError, match="40"):
        lanewise.synchronize()
    assert table.tolist() == [0, 0, 0, 2, 0, 0, 0, 0, 0]

"""Holds each custom operator to PyTorch's contract, on the arguments that the package gives it."""

import lanewise
import pytest
from conftest import required

torch = required("torch")
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402
from torch.utils._pytree import tree_map_only  # noqa: E402

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, arguments=(), named=None):
        if operator.namespace == "lanewise":
            self.calls.setdefault(operator, arguments)
        return operator(*arguments, **(named or {}))


def added(x, idx):
    sums = x * 2
    lanewise.scatter(sums, idx, x[idx], "add")
    return sums


IDX = torch.tensor([3, 0, 3, 1, 2, 3], device=DEVICE)
OFFSETS = torch.tensor([0, 2, 2], device=DEVICE)
# Each with the operators that it runs, forward and back.
USES = {
    "take scattered": lambda x, _: lanewise.take(x, IDX),
    "scattered take": lambda x, _: added(x, IDX),
    "reduce take": lambda x, _: lanewise.reduce(x[IDX], IDX, 5),
    "multiply row_lengths": lambda x, matrix: matrix.multiply(x, reduce="mean"),
    "multiply entries_at scattered": lambda x, matrix: matrix.multiply(x, reduce="max"),
    "sampled_dot multiply": lambda x, matrix: matrix.sampled_dot(x, x),
    "attend attend_backward": lambda x, matrix: matrix.attend(x, x[:, 0], x[:, 1]),
    "bags spread_bags": lambda x, _: lanewise.embedding_bag(x, IDX, OFFSETS),
}


def as_leaf(tensor):
    return tensor.detach().clone().requires_grad_() if tensor.is_floating_point() else tensor


@pytest.mark.parametrize("names", USES)
def test_schemas_fakes_and_gradients_are_as_registered(names):
    x = torch.rand(4, 4, device=DEVICE, requires_grad=True)
    matrix = lanewise.SparseMatrix(IDX, IDX.flip(0), shape=(4, 4))
    with Recorder() as recorder:
        USES[names](x, matrix).sum().backward()
    assert {operator._opname for operator in recorder.calls} == set(names.split())
    for operator, arguments in recorder.calls.items():
        is_constant = operator._opname in ("row_lengths", "entries_at", "attend_backward")
        prepare = torch.Tensor.detach if is_constant else as_leaf
        torch.library.opcheck(operator, tree_map_only(torch.Tensor, prepare, arguments))

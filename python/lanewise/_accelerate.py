"""accelerate(), and its account of the calls. PyTorch is imported only when it is called."""

import importlib
import threading
from collections import Counter

from . import _core

_SERVED = "served"

_active: list["Report"] = []
_changing = threading.RLock()


def _counts_so_far() -> Counter[tuple[str, str]]:
    return Counter({(name.split(".")[0], verdict): n for name, verdict, n in _core.gate_counts()})


class Report:
    """The calls of every thread, from accelerate() until undo() or the end of the `with` block."""

    def __init__(self, force: bool) -> None:
        self.force = force
        self._before = _counts_so_far()
        self._after: Counter[tuple[str, str]] | None = None

    @property
    def calls(self) -> dict[tuple[str, str], int]:
        """For each operator, how many calls were "served", and how many left for each reason."""
        return dict((_counts_so_far() if self._after is None else self._after) - self._before)

    @property
    def served(self) -> int:
        return sum(count for (_, verdict), count in self.calls.items() if verdict == _SERVED)

    @property
    def passed(self) -> int:
        return sum(count for (_, verdict), count in self.calls.items() if verdict != _SERVED)

    def undo(self) -> None:
        """PyTorch is as it was once every accelerate() is undone. A second undo does nothing."""
        with _changing:
            if self not in _active:
                return
            self._after = _counts_so_far()
            _active.remove(self)
            _follow_active()

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    def __repr__(self) -> str:
        return f"<lanewise.Report: served={self.served}, passed={self.passed}>"

    def __str__(self) -> str:
        rows = sorted(self.calls.items(), key=lambda row: (row[0][1] != _SERVED, -row[1]))
        width = max((len(name) for (name, _), _ in rows), default=0)
        head = f"lanewise served {self.served:,} of {self.served + self.passed:,} calls"
        lines = [f"{count:>11,}  {name:{width}}  {verdict}" for (name, verdict), count in rows]
        return "\n".join([head, *lines])


def _follow_active() -> None:
    """The latest accelerate() that has not been undone decides whether calls are forced."""
    from . import _accelerate_gates, _accelerate_hooks

    _accelerate_gates.switch(bool(_active), bool(_active) and _active[-1].force)
    if _active:
        _accelerate_hooks.install()
    else:
        _accelerate_hooks.remove()


def accelerate(*, force: bool = False) -> Report:
    """Lets lanewise serve those of PyTorch's gathers and scatters on which it expects to win.

    It holds for the whole process, until the report's undo() or the end of a `with` block. With
    `force`, every call that lanewise can serve goes to it, even where that is slower.
    """
    importlib.import_module("._accelerate_hooks", __package__)  # it fails here without PyTorch
    with _changing:
        _active.append(Report(bool(force)))
        _follow_active()
        return _active[-1]

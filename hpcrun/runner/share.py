"""One member's share of a pool's work, done alike on every rank."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Value = TypeVar("Value")


def copied(value: Value) -> Value:
    """``value`` as another rank would receive it.

    A pickle can change an array's layout, and with it how sums round. So the leader too works on copies, and
    results do not depend on who computed them.
    """
    return pickle.loads(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def evaluate(function: Callable[[Any, Any], Value], state: Any, items: Sequence[Any]) -> list[Value]:
    return [copied(function(state, copied(item))) for item in items]

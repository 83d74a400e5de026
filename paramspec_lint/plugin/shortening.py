"""Cut two long types down to the part in which they differ."""

import re
from difflib import SequenceMatcher

_GAP = "<...>"  # Plain dots would read as "any parameters".
_BOUNDARY = re.compile(r"(?<=, )|(?<=[(\[])|(?=[)\]]| \| | -> )")
_CONTEXT = 1


def shortened(was: str, now: str, width: int) -> tuple[str, str]:
    width = max(width, 40)
    if max(len(was), len(now)) <= width:
        return was, now
    old, new = _BOUNDARY.split(was), _BOUNDARY.split(now)
    short_old, short_new = [], []
    for tag, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        same = old[i:j]
        if tag == "equal" and len("".join(same[_CONTEXT:-_CONTEXT])) > 2 * len(_GAP):
            same = [*same[:_CONTEXT], _GAP, *same[-_CONTEXT:]]
        short_old += same
        short_new += same if tag == "equal" else new[k:m]
    # A short type such as `(...) -> Task[Any]` reads best whole.
    was = was if len(was) <= width // 2 else _cut("".join(short_old), width)
    now = now if len(now) <= width // 2 else _cut("".join(short_new), width)
    return was, now


def _cut(text: str, width: int) -> str:
    """Keep both ends, since the result is at the far one."""
    if len(text) <= width:
        return text
    tail = width // 3
    return text[: width - tail - len(_GAP)] + _GAP + text[-tail:]

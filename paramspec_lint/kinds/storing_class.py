"""What the kinds of class share: an instance stores the function, and takes its place."""

import ast
from dataclasses import dataclass

from paramspec_lint.analysis.decorating.stored import StoredFunction
from paramspec_lint.kinds.kind import Kind


@dataclass(frozen=True, kw_only=True)
class StoringClass(Kind):
    stored: StoredFunction

    @property
    def takes_function_in(self) -> tuple[ast.arg, ...]:
        return (self.stored.subject,)

"""Verify with basedpyright."""

from paramspec_lint.checkers.pyright import Pyright


class Basedpyright(Pyright):
    name = "basedpyright"
    fails_on_warnings = True

    def arguments(self, python: str | None) -> list[str]:
        # By default it takes the errors that are gone out of the project's baseline file.
        return [*super().arguments(python), "--baselinemode=discard"]

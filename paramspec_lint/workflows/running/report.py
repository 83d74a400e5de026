"""What processing one file comes to."""

from dataclasses import dataclass, field

from paramspec_lint.model.findings import Finding
from paramspec_lint.source.text import Edit


@dataclass(frozen=True)
class FileReport:
    path: str
    digest: str = ""
    """Of the bytes that were read."""
    findings: tuple[Finding, ...] = ()
    """All that is wrong with the file as it was read."""
    fixed: tuple[Finding, ...] = ()
    """Those findings that the edits deal with."""
    remaining: tuple[Finding, ...] = ()
    """What is still wrong after the edits, at the new lines."""
    edits: tuple[Edit, ...] = ()
    """Left empty under `Options.only_reports`."""
    fixed_digest: str = ""
    matched: tuple[str, ...] = ()
    """The names in `Options.only` that some site here has."""
    warnings: tuple[str, ...] = ()
    error: Finding | None = None
    seconds: dict[str, float] = field(default_factory=dict, compare=False)

"""Which type checkers a project has configured, besides mypy."""

import os

from paramspec_lint.project.config_files import folders_up, tool_setting

# Each of them also reads the table of its own name in pyproject.toml.
_OWN_FILES = {
    "pyright": ("pyrightconfig.json",),
    "basedpyright": (),
    "pyrefly": ("pyrefly.toml", ".pyrefly.toml"),
    "ty": ("ty.toml",),
}


def configured_checkers(root: str) -> frozenset[str]:
    """A member of a workspace is also checked by what is configured above it."""
    return frozenset(
        name
        for folder in folders_up(root)
        for name in _OWN_FILES
        if _is_configured_in(folder, name)
    )


def configuring_folder(name: str, start: str) -> str | None:
    """The nearest folder with a configuration that the checker reads."""
    tables = ("basedpyright", "pyright") if name == "basedpyright" else (name,)
    found = (f for f in folders_up(start) for table in tables if _is_configured_in(f, table))
    return next(found, None)


def _is_configured_in(folder: str, name: str) -> bool:
    if any(os.path.isfile(os.path.join(folder, file)) for file in _OWN_FILES[name]):
        return True
    return tool_setting(folder, name) is not None

"""The errors that a user can cause, as opposed to bugs."""


class ParamspecLintError(Exception):
    """Bad input. The message is one line that names the file and the cause."""


class SourceError(ParamspecLintError):
    """One source file cannot be processed. The message gives the cause alone."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


def os_cause(error: OSError) -> str:
    """The system's words for a failure, without the number and the path."""
    return (error.strerror or str(error)).lower()

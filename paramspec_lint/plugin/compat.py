"""Where the supported versions of mypy differ, or need help."""

import io
import sys

from mypy import config_parser
from mypy.errors import Errors, ErrorWatcher
from mypy.options import Options

_ASCII = ("ascii", "ansi_x3.4-1968")


def is_parallel_worker() -> bool:
    """With `-n`, each worker process loads the plugin as well."""
    spec = getattr(sys.modules.get("__main__"), "__spec__", None)
    return spec is not None and spec.name.startswith("mypy.build_worker")


def drop_all_messages(errors: Errors) -> ErrorWatcher:
    """Newer mypy lets deprecation warnings through a filter unless told."""
    try:
        return ErrorWatcher(errors, filter_errors=True, filter_deprecated=True)
    except TypeError:
        return ErrorWatcher(errors, filter_errors=True)


def escape_what_cannot_be_printed() -> None:
    """In an ASCII locale, mypy crashes on a message that has a non-ASCII name in it."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() in _ASCII:
        sys.stdout.reconfigure(errors="backslashreplace")


def check_in_this_process(options: Options) -> None:
    if hasattr(options, "num_workers"):
        options.num_workers = 0


def restore_error_code_settings(options: Options) -> None:
    """Older mypy reads its configuration before plugins, and drops lists that name their codes."""
    if not hasattr(config_parser, "validate_codes") or not options.config_file:
        return
    again = Options()
    discard = io.StringIO()
    config_parser.parse_config_file(again, lambda: None, options.config_file, discard, discard)
    options.disable_error_code = sorted({*options.disable_error_code, *again.disable_error_code})
    options.enable_error_code = sorted({*options.enable_error_code, *again.enable_error_code})
    options.process_error_codes(error_callback=discard.write)
    for pattern, section in again.per_module_options.items():
        for key in ("disable_error_code", "enable_error_code"):
            if pattern in options.per_module_options and key in section:
                options.per_module_options[pattern][key] = section[key]
    options.build_per_module_cache()

"""A stand-in function with something to lose, to judge a decorator by itself."""

from mypy.checker import TypeChecker
from mypy.nodes import ARG_NAMED_OPT, ARG_STAR2
from mypy.types import CallableType, Instance, get_proper_type

from paramspec_lint.plugin.losses import (
    COROUTINES,
    has_known_parameter,
    has_known_result,
)


def probe_like(function: CallableType, is_method: bool, checker: TypeChecker) -> CallableType:
    """`function` itself, unless it is short of annotations."""
    marked = checker.named_type("builtins.bytearray")
    if not has_known_parameter(function, is_method):
        # An optional keyword, so that whatever accepted the function accepts the probe.
        at = len(function.arg_kinds) - (function.arg_kinds[-1:] == [ARG_STAR2])
        function = function.copy_modified(
            arg_types=[*function.arg_types[:at], marked, *function.arg_types[at:]],
            arg_kinds=[*function.arg_kinds[:at], ARG_NAMED_OPT, *function.arg_kinds[at:]],
            arg_names=[*function.arg_names[:at], "<probe>", *function.arg_names[at:]],
            is_ellipsis_args=False,
        )
    if not has_known_result(function):
        result = get_proper_type(function.ret_type)
        if isinstance(result, Instance) and result.type.fullname in COROUTINES:
            marked = result.copy_modified(args=[*result.args[:-1], marked])
        function = function.copy_modified(ret_type=marked)
    return function

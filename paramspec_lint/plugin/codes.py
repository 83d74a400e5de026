"""The rules as mypy error codes. Importing this module registers them."""

from mypy.errorcodes import ErrorCode

from paramspec_lint.plugin.rules import GuardRule

_DESCRIPTIONS = {
    GuardRule.ERASES_TYPE: "Check that a decorator keeps a function's parameters and result",
    GuardRule.REMOVED: "Check that removing a decorator does not change a function's type",
    GuardRule.CHANGED_TYPE: "Check that a decorated function has the type in the baseline",
}
CODES = {
    rule: ErrorCode(rule.value, text, "paramspec-lint") for rule, text in _DESCRIPTIONS.items()
}

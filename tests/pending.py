"""The cases that the product does not meet yet. Only test_pending.py runs them.

Take a case off this list once it passes there, and run `scripts/update-expected`.
"""

PENDING = [
    "cases/alias_from_another_module",
    "cases/attribute_forwards_arguments.py",
    "cases/constrained_typevar_is_lifted.py",
    "cases/delegates_to_constrained_typevar.py",
    "cases/helper_stored_for_later.py",
    "cases/identity_through_a_checking_helper.py",
    "cases/narrowing_survives.py",
    "cases/rebinds_name_by_call.py",
]


def settled(paths):
    return [path for path in paths if f"{path.parent.name}/{path.name}" not in PENDING]

"""The cases that the product does not meet yet. Only test_pending.py runs them.

Take a case off this list once it passes there, and run `scripts/update-expected`.
"""

PENDING = [
    "cases/alias_from_another_module",
    "cases/arguments_go_through_bind.py",
    "cases/attribute_forwards_arguments.py",
    "cases/cache_primed_from_outside.py",
    "cases/constrained_typevar_is_lifted.py",
    "cases/delegates_to_constrained_typevar.py",
    "cases/dispatch_through_two_variables.py",
    "cases/dry_run_asked_by_a_helper.py",
    "cases/exit_asks_a_method.py",
    "cases/fixed_arity_applied_by_a_call.py",
    "cases/guard_on_a_declared_parameter.py",
    "cases/helper_stored_for_later.py",
    "cases/identity_through_a_checking_helper.py",
    "cases/kwargs_in_an_event_dict.py",
    "cases/manager_given_to_the_factory.py",
    "cases/match_on_the_arguments.py",
    "cases/module_named_like_a_standard_one",
    "cases/narrowing_survives.py",
    "cases/one_mock_blocks_the_decorator.py",
    "cases/opaque_route_is_dropped.py",
    "cases/option_rules_out_none.py",
    "cases/option_with_a_default_in_the_functions_place.py",
    "cases/plain_refactorings.py",
    "cases/rebinds_name_by_call.py",
    "cases/standard_library_is_modelled_truly.py",
    "cases/view_result_gets_attribute.py",
    "cases/wait_for_is_a_coroutine.py",
    "cases/wrapper_declares_a_wider_parameter.py",
    "restore/applied_by_call.py",
    "restore/call_goes_to_overridden_method.py",
    "restore/helper_with_own_keyword.py",
    "restore/init_passes_to_super.py",
    "restore/keywords_go_to_known_function.py",
    "restore/option_rules_out_none.py",
    "restore/partial_method.py",
    "restore/stacked_decorators_of_a_class_body.py",
    "restore/target_depends_on_the_subclass.py",
    "restore/view_result_gets_attribute.py",
    "restore/wrapper_declares_a_wider_parameter.py",
]


def settled(paths):
    return [path for path in paths if f"{path.parent.name}/{path.name}" not in PENDING]

"""Models of the functions that only look at their arguments."""

from paramspec_lint.analysis.interpreter import conditions, sequences
from paramspec_lint.analysis.interpreter.escapes import (
    dependencies_of_call,
    escape,
    escape_contents,
    reading,
    show,
)
from paramspec_lint.analysis.interpreter.models.call import Call, Model
from paramspec_lint.analysis.interpreter.values import (
    BOOL,
    Atom,
    Fact,
    Origin,
    Reference,
    Test,
    Unknown,
    Value,
    Wrapped,
    constant,
    is_the_function,
    of_type,
    typed,
    unknown,
    value_of,
)
from paramspec_lint.model import standard, types


def shows(call: Call) -> Value:
    """It turns any object into text or a number, and keeps and changes none."""
    found = of_type(standard.CALL_RESULTS.get(call.name, types.NONE))
    sources = dependencies_of_call(call.machine, call.arguments)
    show(call.machine, call.place, *call.arguments.values)
    if call.name.endswith("format"):
        call.machine.may_raise(sources)  # For a missing name, or a value of the wrong type.
    if extra := call.arguments.keywords.fields.get("extra"):
        escape(call.machine, extra, call.place)  # A logger's filters are meant to work on it.
    return found.depending_on(sources)


def reads(call: Call) -> Value:
    """It changes no container, but may hand out what one holds."""
    machine, place = call.machine, call.place
    escape_contents(machine, call.arguments.keywords, place)
    sources = reading(machine, place, *map(value_of, call.arguments.positional))
    sources |= dependencies_of_call(machine, call.arguments)
    result = standard.CALL_RESULTS.get(call.name)
    return of_type(result).depending_on(sources) if result else unknown(place, sources)


def picks(call: Call) -> Value | None:
    """It gives an item of its one argument. Given several, it may give one of them whole."""
    return reads(call) if len(call.arguments.positional) == len(call.values) == 1 else None


def length(call: Call) -> Value:
    reference = call.values[0].only(Reference) if call.values else None
    cell = call.machine.cell(reference.address) if reference else None
    if cell is None or cell.has_keywords:
        return reads(call) if cell is None else shows(call)
    sources = call.values[0].sources | cell.sources
    is_exact = all(isinstance(item, Value) for item in cell.items) and not cell.others.atoms
    if is_exact and not cell.fields:
        return constant(len(cell.items)).depending_on(sources)
    if cell.is_record and cell.kind == "dict":
        return typed("int").depending_on(sources)
    return typed("int").depending_on(
        sources | sequences.count_sources(cell.items) | cell.keys.sources
    )


def truth(call: Call) -> Value | None:
    if len(call.values) != 1:
        return None
    return conditions.answer(call.machine, call.values[0], conditions.truth(call.machine))


def asks(sieve: conditions.Sieve, fact: Fact | None) -> Model:
    """A test of one value. If that is the function, and it comes out true, `fact` holds."""

    def model(call: Call) -> Value | None:
        if not call.values:
            return None
        subject = call.values[0]
        found = conditions.answer(call.machine, subject, sieve)
        is_about_it = is_the_function(subject) or (
            subject.only(Unknown) and subject.has(Origin.FUNCTION)
        )
        changes_it = any(not atom.effect.transparent for atom in subject.each(Wrapped))
        if fact and found.atoms == BOOL.atoms and is_about_it and not changes_it:
            return found.with_atoms([Test(fact)])
        return found

    return model


def perhaps_if_callable(atom: Atom, outcome: bool) -> Atom | None:
    return atom if conditions.being_callable(atom, True) or not outcome else None


def is_instance(call: Call) -> Value | None:
    if len(call.values) != 2:
        return None
    sieve = conditions.being_of(call.machine, call.values[1], call.place)
    found = asks(sieve, Fact.OF_A_CLASS)(call)
    return found and found.depending_on(call.values[1].sources)

"""What the analyses ask of a request, before any data is read."""

from fairaudit.errors import InputError, opt
from fairaudit.extensions.catalog import registry
from fairaudit.extensions.hooks import Analysis, Needs
from fairaudit.extensions.loading import PLUGIN_FAULTS
from fairaudit.spec import Options, Spec
from fairaudit.spec.options import Option
from fairaudit.wording import listed


def option_classes() -> tuple[type[Options], ...]:
    """The options that the analyses declare, for ``Spec.of``. Several analyses may share one class."""
    classes = (analysis.options for analysis in registry().analyses.values())
    return tuple(one for one in dict.fromkeys(classes) if one.declared())


def all_options() -> dict[str, Option]:
    """Every option of a request by name, with the analyses' own."""
    sections: tuple[type[Options], ...] = (Spec, *option_classes())
    return {name: one for section in sections for name, one in section.declared().items()}


def needs_for(analysis: Analysis, spec: Spec) -> Needs | None:
    """What one analysis needs for this request, or None if it is not to run."""
    needs = analysis.needs(spec)
    if not isinstance(needs, Needs | None):
        raise TypeError(f"needs must return fairaudit.Needs or None, not {needs!r:.40}.")
    if needs and (unknown := needs.defaults.keys() - Spec.declared().keys()):
        raise TypeError(f"needs gives a default for {min(unknown)!r}, which is not an option.")
    return needs


def was_asked(analysis: Analysis, spec: Spec) -> bool:
    """Whether the user gave one of its options, or put one of its checks in the gate."""
    return bool(spec.section(analysis.options).changed() or set(analysis.checks) & set(spec.fail_on))


def needs_of(spec: Spec) -> Needs:
    """All that the analyses which will run need. ``defaults`` leaves out the options that the user gave."""
    every = list(_running(spec).values())
    defaults = {name: value for needs in reversed(every) for name, value in needs.defaults.items()}
    return Needs(
        rows=any(needs.by_row for needs in every),
        features=any(needs.features for needs in every),
        columns=tuple(dict.fromkeys(name for needs in every for name in needs.columns)),
        defaults={name: value for name, value in defaults.items() if name not in spec.given},
        median=any(needs.median for needs in every),
    )


def gated_by(spec: Spec) -> dict[str, Analysis]:
    """The keys that the analyses which will run add to the gate."""
    running = (registry().analyses[name] for name in _running(spec))
    return {key: analysis for analysis in running for key in analysis.checks}


def check_gate(spec: Spec, key: str) -> bool:
    """Whether a key of the gate is an analysis's. It is an error if that analysis will not run."""
    owner = next((analysis for analysis in registry().analyses.values() if key in analysis.checks), None)
    if owner and key not in gated_by(spec):
        options = listed(map(opt, owner.example or owner.options.declared())) or f"the analysis {owner.name!r}"
        raise InputError(f"{opt('fail_on', key)} needs {options}.")
    return owner is not None


def _running(spec: Spec) -> dict[str, Needs]:
    found = {}
    for name, analysis in registry().analyses.items():
        try:
            needs = needs_for(analysis, spec)
        except PLUGIN_FAULTS as error:
            if isinstance(error, InputError) and was_asked(analysis, spec):
                raise
            needs = Needs()  # It will fail again when it is run, and be named then.
        if needs is not None:
            found[name] = needs
    return found

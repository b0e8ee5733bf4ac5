"""The work of ``fairaudit report``."""

from dataclasses import replace
from pathlib import Path

from fairaudit.pipeline.running import Progress, run
from fairaudit.results.audit import Audit
from fairaudit.sources.opening import open_source
from fairaudit.sources.writing import check_outputs
from fairaudit.spec import Spec
from fairaudit.spec.output import Output
from fairaudit.spec.values import as_values

STANDARD_OUTPUT = Path("-")


def report(where: str, spec: Spec, config: Path | None, progress: Progress | None) -> tuple[Audit, list[Path]]:
    """Audit or study some data, and write what the request asks for. Also return the files that were written."""
    spec = replace(spec, output=spec.output or "fairaudit-report.html")  # type: ignore[arg-type]
    source = open_source(where, spec)
    files = {name: as_values(value) for one in (spec, *spec.analyses) for name, value in one.changed().items()}
    paths = [(name, path) for name, own in files.items() for path in own if isinstance(path, Path)]
    outputs = [path for name, path in paths if name in Output.declared() and path != STANDARD_OUTPUT]
    inputs = [*source.paths, *filter(None, [config]), *(path for name, path in paths if name not in Output.declared())]
    check_outputs(outputs, inputs)
    audit = run(source, spec, progress)
    return audit, audit.write(spec, inputs)

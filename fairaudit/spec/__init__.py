"""The request: every option of an audit, a study or a fit, with its default, in one frozen object."""

from fairaudit.spec import values
from fairaudit.spec.options import Options, option
from fairaudit.spec.request import Spec

__all__ = ["Options", "Spec", "option", "values"]

"""The one way from a source and a request to an audit: ``run(source, request(options))``."""

from fairaudit.pipeline.requests import request
from fairaudit.pipeline.running import run

__all__ = ["request", "run"]

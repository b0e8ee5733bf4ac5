"""Machine code on disk, used only while it is whole and was compiled from today's source.

numba's own cache raises on a damaged file and on a failed write, and does not notice a change in another file
that a kernel calls into. This one keeps numba's folders and format of code, and replaces its index.
"""

import hashlib
import pickle
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import is_jitted

_DIGEST_SIZE = hashlib.sha256().digest_size


class CheckedCache(FunctionCache):  # type: ignore[misc]
    """One file for each signature and processor: a digest of the source and the code, then the code."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            path, source = self._entry(sig, target_context.codegen())
            stored = path.read_bytes()
        except OSError:
            return None
        digest, code = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        if digest != hashlib.sha256(source + code).digest():
            return None
        return self._impl.rebuild(target_context, pickle.loads(code))

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        code = dumps(self._impl.reduce(data))
        with suppress(OSError):
            path, source = self._entry(sig, data.codegen)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{uuid.uuid4().hex[:16]}")
            try:
                draft.write_bytes(hashlib.sha256(source + code).digest() + code)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _entry(self, sig: Any, codegen: Any) -> tuple[Path, bytes]:
        """Where the code belongs, and all that it was compiled from."""
        fields = [getattr(part, "fields", None) for part in sig]
        key = repr((self._index_key(sig, codegen), fields)).encode()
        name = f"{self._impl.filename_base}.{hashlib.sha256(key).hexdigest()[:16]}.nbc"
        return Path(self.cache_path, name), numba.__version__.encode() + _source(self._py_func)


@cache
def _source(function: Any) -> bytes:
    """A digest of a kernel's file, of the constants that it reads, and of the same for each kernel it calls."""
    digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
    names = function.__code__.co_names
    scopes = [function.__globals__]
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope):
            if is_jitted(value) and value.py_func is not function:
                digest.update(_source(value.py_func))
            elif isinstance(value, int | float | str | tuple):
                digest.update(repr(value).encode())
            elif isinstance(value, ModuleType) and scope is function.__globals__:
                scopes.append(vars(value))
    return digest.digest()

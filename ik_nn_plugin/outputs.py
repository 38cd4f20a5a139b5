"""Writing a file whole or not at all."""

import os
import uuid
from pathlib import Path

from .errors import Error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a failure leaves the old file as it was."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise Error(f"Cannot write {path}: it is not a regular file.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        os.replace(draft, target)
    except OSError as error:
        raise Error(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()

"""Finding the ROS package that a robot's files name."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree


def packages_near(package: str, folder: Path) -> Iterator[Path]:
    """Folders beside or around `folder` whose package.xml has that name."""
    for parent in (folder, *folder.parents):
        for home in (parent, parent / package):
            with suppress(OSError, ValueError, ElementTree.ParseError):
                if ElementTree.parse(home / "package.xml").findtext("name") == package:
                    yield home


def package_folders(package: str, folder: Path | None) -> Iterator[Path]:
    """Where a package may be: near `folder`, in the sourced workspaces, or under its bare name."""
    if folder is not None:
        yield from packages_near(package, folder)
    for variable, below in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
        prefixes = filter(None, os.environ.get(variable, "").split(os.pathsep))
        yield from (Path(prefix, below, package) for prefix in prefixes)
    if folder is not None:
        yield from (parent / package for parent in (folder, *folder.parents))

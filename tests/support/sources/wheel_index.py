"""A wheel index in a folder: the wheels in files/, and a page for each project."""

import html
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support.sources.mirror import Archive
from support.sources.wheelhouse import Wheelhouse


def _anchor(file: dict[str, Any]) -> str:
    href = file["url"] + "".join(f"#{name}={value}" for name, value in file["hashes"].items())
    flags = {"yanked": ' data-yanked=""', "core-metadata": ' data-core-metadata="true"'}
    attributes = "".join(text for key, text in flags.items() if file.get(key))
    return f'<a href="{html.escape(href)}"{attributes}>{file["filename"]}</a><br>\n'


def project_of(wheel: Path) -> str:
    return wheel.name.split("-")[0].replace("_", "-")


class WheelIndex(Wheelhouse):
    """`WheelIndex(folder).cuda("13.0.2")`. `forms` are those of its pages: html, json or both."""

    def __init__(self, root: Path, forms: tuple[str, ...] = ("json",)) -> None:
        super().__init__(root)
        self._forms = forms
        self._files: dict[str, dict[str, dict[str, Any]]] = {}
        (root / "files").mkdir()

    def wheel(self, *arguments: Any, **options: Any) -> Archive:
        loose = super().wheel(*arguments, **options).path
        archive = self.adopt(loose)
        loose.unlink()
        return archive

    def adopt(self, wheel: Path) -> Archive:
        """Publishes a wheel that exists, with its METADATA beside it."""
        path = self.root / "files" / wheel.name
        path.unlink(missing_ok=True)
        os.link(wheel, path)
        with zipfile.ZipFile(path) as members:
            (name,) = (name for name in members.namelist() if name.endswith("-info/METADATA"))
            path.with_name(f"{path.name}.metadata").write_bytes(members.read(name))

        archive = Archive.of(path, self.root)
        with self.edit(project_of(path)) as files:
            files[path.name] = {
                "filename": path.name,
                "url": f"../files/{path.name}",
                "hashes": {"sha256": archive.sha256},
                "size": archive.size,
                "core-metadata": True,
            }
        return archive

    @contextmanager
    def edit(self, project: str) -> Iterator[dict[str, dict[str, Any]]]:
        """Yields a project's files by name, in the JSON form, and writes its page afterwards."""
        yield self._files.setdefault(project, {})
        files = list(self._files[project].values())
        pages = {
            "json": json.dumps({"meta": {"api-version": "1.1"}, "name": project, "files": files}),
            "html": f"<!DOCTYPE html>\n<html><body>\n{''.join(map(_anchor, files))}</body></html>",
        }
        (self.root / project).mkdir(exist_ok=True)
        for form in self._forms:
            (self.root / project / f"index.{form}").write_text(pages[form])


def publish_as_nvidia(root: Path, wheel: Path) -> Archive:
    """Adds a wheel as NVIDIA's index has it: beside its project's page, which gives no size."""
    folder = root / project_of(wheel)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / wheel.name).unlink(missing_ok=True)
    os.link(wheel, folder / wheel.name)
    archives = {path.name: Archive.of(path, root) for path in sorted(folder.glob("*.whl"))}
    links = (
        _anchor({"filename": name, "url": name, "hashes": {"sha256": archive.sha256}})
        for name, archive in archives.items()
    )
    (folder / "index.html").write_text(f"<html><body>\n{''.join(links)}</body></html>")
    return archives[wheel.name]


class NvidiaIndex(Wheelhouse):
    """Synthetic wheels in the layout of NVIDIA's index, with the versions that a `Mirror` has."""

    def wheel(self, *arguments: Any, **options: Any) -> Archive:
        loose = super().wheel(*arguments, **options).path
        archive = publish_as_nvidia(self.root, loose)
        loose.unlink()
        return archive

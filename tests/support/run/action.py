"""Runs recipes/github-action/action.yml as GitHub's runner does, with its files for state."""

import re
import subprocess
from pathlib import Path
from typing import Any

import yaml

from support.run.runner import CHECKOUT, Cudafetch, Result, Word
from support.windows.powershell import powershell
from support.windows.wine import native

ACTION = CHECKOUT / "recipes/github-action"


def read_variables(path: Path) -> dict[str, str]:
    """A file in the form of GITHUB_ENV."""
    variables, lines = {}, iter(path.read_text().splitlines())
    for line in lines:
        name, form, value = re.split("(=|<<)", line, maxsplit=1)
        variables[name] = value if form == "=" else "\n".join(iter(lines.__next__, value))
    return variables


class Job:
    """One job, in a new `folder`. Jobs with the same `caches` folder share what they save."""

    OS, SHELL = "Linux", "bash"

    def __init__(self, runner: Cudafetch, folder: Path, caches: Path) -> None:
        self._runner, self._caches = runner, caches
        self._files = {name: folder / name for name in ("ENV", "PATH", "OUTPUT")}
        self._temp = folder / "temp"
        self._context: dict[str, str] = {"runner.os": self.OS}
        self._temp.mkdir(parents=True)
        caches.mkdir(exist_ok=True)
        for path in self._files.values():
            path.touch()

    def run(self, script: str, expect: int | None = 0, cwd: str = ".", **variables: Word) -> Result:
        """A `run` step, which sees what the earlier steps left."""
        paths = {f"GITHUB_{name}": path for name, path in self._files.items()}
        paths |= {"GITHUB_ACTION_PATH": ACTION, "RUNNER_TEMP": self._temp}
        env = {**self._runner.env, **read_variables(self._files["ENV"]), **variables}
        env |= {name: self._runners_path(path) for name, path in paths.items()}
        added = self._files["PATH"].read_text().splitlines()[::-1]
        self._files["OUTPUT"].write_text("")
        return self._shell(script, expect, self._runner.home / cwd, env, added)

    def _shell(
        self, script: str, expect: int | None, cwd: Path, env: dict[str, Any], added: list[str]
    ) -> Result:
        env["PATH"] = ":".join([*added, str(env["PATH"])])
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        return self._runner.spawn(*shell, env=env, cwd=cwd).wait(expect)

    def _runners_path(self, path: Path) -> str:
        return str(path)

    def _our_path(self, path: str) -> Path:
        return Path(path)

    def use_action(self, **inputs: Word) -> dict[str, str]:
        """Returns the action's outputs. An input's `_` stands for `-`."""
        action = yaml.safe_load((ACTION / "action.yml").read_text())
        for name, declared in action["inputs"].items():
            value = inputs.pop(name.replace("-", "_"), declared.get("default", ""))
            self._context[f"inputs.{name}"] = str(value)
        assert not inputs, f"the action has no such input: {inputs}"
        for step in action["runs"]["steps"]:
            if all(map(self._holds, step["if"].split(" && ") if "if" in step else [])):
                for name, value in self._step(step).items():
                    self._context[f"steps.{step.get('id')}.outputs.{name}"] = value
        return {name: self._expand(output["value"]) for name, output in action["outputs"].items()}

    def _expand(self, text: str) -> str:
        return re.sub(r"\$\{\{ (.+?) \}\}", lambda found: self._evaluate(found[1]), text)

    def _evaluate(self, expression: str) -> str:
        choice = re.fullmatch(r"(.+) && '(.+)' \|\| '(.+)'", expression)
        if choice:
            return choice[2] if self._holds(choice[1]) else choice[3]
        return self._context[expression]

    def _holds(self, comparison: str) -> bool:
        name, operator, value = comparison.split()
        return (self._context[name] == value.strip("'")) == (operator == "==")

    def _step(self, step: dict[str, Any]) -> dict[str, str]:
        if "run" in step:
            assert self._expand(step["shell"]) == self.SHELL
            env = {name: self._expand(value) for name, value in step["env"].items()}
            self.run(self._expand(step["run"]), 0, self._expand(step["working-directory"]), **env)
            return read_variables(self._files["OUTPUT"])
        path = self._our_path(self._expand(step["with"]["path"]))
        saved = self._caches / self._expand(step["with"]["key"])
        if step["uses"].startswith("actions/cache/save@"):
            subprocess.run(["tar", "--posix", "-cf", saved, "-C", path, "."], check=True)
        elif saved.exists():
            path.mkdir(parents=True, exist_ok=True)
            subprocess.run(["tar", "-xf", saved, "-C", path], check=True)
        return {"cache-hit": str(saved.exists()).lower()}


class WindowsJob(Job):
    """A job of a `WindowsUser`, whose steps are PowerShell's."""

    OS, SHELL = "Windows", "pwsh"

    def _shell(
        self, script: str, expect: int | None, cwd: Path, env: dict[str, Any], added: list[str]
    ) -> Result:
        env["WINEPATH"] = ";".join(filter(None, [*added, env["WINEPATH"]]))
        return powershell(self._runner, script, expect, cwd, **env)

    def _runners_path(self, path: Path) -> str:
        return native(path)

    def _our_path(self, path: str) -> Path:
        return Path(path.removeprefix("Z:").replace("\\", "/"))

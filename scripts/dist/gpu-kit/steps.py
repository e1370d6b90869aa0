"""The GPU kit's steps, and their report. It is written for Python 3.6, which RHEL 8 has."""
# ruff: noqa: UP006, UP007, UP022, UP035, UP045

import datetime
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional, Tuple, Union

KIT = Path(__file__).resolve().parent
CUDAFETCH = KIT / "cudafetch/bin/cudafetch"
TIME_LIMIT = 900  # seconds, for one command

Word = Union[str, Path]


class Failed(Exception):
    """The step shows a fault, or could not show what it is for."""


class Skipped(Exception):
    """The machine lacks something that the kit does not require."""


class Trial:
    def __init__(self, folder: Path) -> None:
        self.folder, self.prefix = folder, folder / "cuda"
        self.log: List[str] = []
        self.host: Dict[str, Any] = {}
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name == "CUDAFETCH_DRIVER_TIMEOUT"
            or not name.startswith(("CUDAFETCH_", "NVCC_", "CONDA_OVERRIDE_"))
        }
        self.environment["CUDAFETCH_FROM"] = str(KIT / "channel")
        self.environment["CUDAFETCH_CACHE"] = str(folder / "cache")

    def call(self, *command: Word) -> Tuple[int, str, str]:
        """Runs a command, and logs it. Returns its status and both of its outputs."""
        words = [str(word) for word in command]
        self.log.append("$ " + " ".join(map(shlex.quote, words)))
        try:
            done = subprocess.run(
                words,
                cwd=str(self.folder),
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                timeout=TIME_LIMIT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failed(str(error)) from error
        self.log.append(f"{done.stderr}{done.stdout}[exit {done.returncode}]\n")
        return done.returncode, done.stdout, done.stderr

    def output(self, *command: Word) -> str:
        """The same for a command that must succeed."""
        status, out, err = self.call(*command)
        if status != 0:
            raise Failed(f"exit {status}: {cause(err or out)}")
        return out

    def activated(self) -> List[Word]:
        return [CUDAFETCH, "run", "--prefix", self.prefix, "--"]

    def compile(self, source: str, *flags: Word) -> Path:
        """Builds native code for each GPU, since an older driver would not load the PTX."""
        program = self.folder / Path(source).stem
        architectures = sorted({gpu["sm"] for gpu in self.host.get("gpus", []) if gpu["sm"]})
        targets = [f"-gencode=arch=compute_{sm},code=sm_{sm}" for sm in architectures]
        self.output(
            *self.activated(), "nvcc", KIT / "src" / source, "-o", program, *targets, *flags
        )
        return program


def cause(output: str) -> str:
    """The line that best says why a command failed. The log has the rest."""
    lines = output.strip().splitlines() or ["no output"]
    return next((line for line in lines if re.search(r"error|what\(\)", line)), lines[-1]).strip()


def detect(trial: Trial) -> str:
    trial.host = json.loads(trial.output(CUDAFETCH, "detect", "--json"))
    driver = trial.host["driver"]
    if driver["state"] != "working":
        raise Failed(f"the driver is {driver['state']}: {driver['problem']}")
    gpus = sorted({f"{gpu['name']} (sm_{gpu['sm']})" for gpu in trial.host["gpus"]})
    return f"a driver for CUDA {driver['cuda']}; {', '.join(gpus)}"


def install(trial: Trial) -> str:
    options = ["--only", "nvcc", "--allow-newer-minor", "--json"]
    out = trial.output(CUDAFETCH, "install", "12.4", "--prefix", trial.prefix, *options)
    return "CUDA {release}, with {compiler}".format(**json.loads(out))


def verify(trial: Trial) -> str:
    out = trial.output(CUDAFETCH, "verify", "--prefix", trial.prefix, "--require-gpu", "--json")
    return str(json.loads(out)["verify_details"]["run"])


def thrust(trial: Trial) -> str:
    program = trial.compile("thrust_sum.cu")
    total = trial.output(*trial.activated(), program, "on-the-gpu").strip()
    if total != "55":
        raise Failed(f"the sum of 0 to 10 is given as {total}")
    return "the sum on the GPU is right"


def find_cublaslt(trial: Trial) -> Optional[Path]:
    """One that the driver can run, from NVIDIA's wheels in this Python or else from a toolkit."""
    nvcc = shutil.which("nvcc")
    roots = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")]
    toolkits = [Path(root) for root in roots if root]
    toolkits += [Path(nvcc).resolve().parents[1]] if nvcc else []
    toolkits += [*sorted(Path("/usr/local").glob("cuda*")), Path("/opt/cuda"), Path("/usr")]
    folders = [folder for site in sys.path for folder in sorted(Path(site).glob("nvidia/*/lib"))]
    for root in toolkits:
        folders += [root / "lib64", root / "lib", *root.glob("lib/*-linux-gnu")]

    newest = int((trial.host.get("driver", {}).get("cuda") or "12").split(".")[0])
    majors = [major for major in (12, 13, 11) if major <= newest]  # the kit's own comes first
    paths = [folder / f"libcublasLt.so.{major}" for major in majors for folder in folders]
    return next((path.absolute() for path in paths if os.path.isfile(path)), None)


def cublas(trial: Trial) -> str:
    """Runs the program of `verify --cublas`, whose calls are the same in cuBLAS 11 to 13."""
    library = find_cublaslt(trial)
    if not library:
        raise Skipped("no libcublasLt in this Python's NVIDIA wheels, in CUDA_HOME or in a toolkit")
    (trial.folder / "lib").mkdir()  # in its own folder the linker might find another libcudart
    (trial.folder / "lib" / library.name).symlink_to(library)
    flags = ["-DWITH_BLAS", f"-I{KIT / 'src'}", "-cudart", "shared", "-ldl"]
    flags += ["-Xlinker", "--allow-shlib-undefined"]
    program = trial.compile(
        "program.c", KIT / "src/report.cpp", *flags, "-Llib", f"-l:{library.name}"
    )

    folders = [trial.prefix / "lib64", library.parent]
    script = 'LD_LIBRARY_PATH=$0${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$@"'
    command = [*trial.activated(), "sh", "-c", script, ":".join(map(str, folders)), program]
    for ordinal in range(max(len(trial.host.get("gpus", [])), 1)):
        status, out, err = trial.call(*command, str(ordinal))
        if status == 0:
            return f"a matrix product is right on GPU {ordinal}, with {library}"
        if status != os.EX_TEMPFAIL:
            raise Failed(f"exit {status}: {cause(out + err)}, with {library}")
    raise Failed("every GPU is busy")


def doctor(trial: Trial) -> str:
    """Findings are about the machine, so they are listed and do not fail the step."""
    status, out, err = trial.call(CUDAFETCH, "doctor", "--json")
    if status not in (0, 1) or "findings" not in json.loads(out):
        raise Failed(f"exit {status}: {cause(err or out)}")
    found = [finding["id"] for finding in json.loads(out)["findings"]]
    return f"findings: {', '.join(found) or 'none'}"


def attempt(step: Callable[[Trial], str], trial: Trial) -> Tuple[str, str]:
    trial.log.append(f"== {step.__name__}\n")
    if step in (verify, thrust, cublas) and not (trial.prefix / "bin/nvcc").exists():
        return "failed", "the toolkit was not installed"
    try:
        return "passed", step(trial)
    except Skipped as reason:
        return "skipped", str(reason)
    except Failed as reason:
        return "failed", str(reason)
    except (ValueError, KeyError) as error:
        return "failed", f"cudafetch's JSON is not as documented: {error!r}"


def main() -> int:
    if len(sys.argv) > 2 or sys.argv[-1].startswith("-"):
        sys.exit("usage: sh run.sh [REPORT]")
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "gpu-kit-report.txt")
    try:
        report = path.open("w", encoding="utf-8", errors="replace")
    except OSError as error:
        sys.exit(f"cannot write the report: {error}\ntry: sh run.sh ANOTHER_FILE")

    summary, failed = [], []
    with report, tempfile.TemporaryDirectory(prefix="gpu-kit-") as folder:
        trial = Trial(Path(folder).absolute())
        for step in (detect, install, verify, thrust, cublas, doctor):
            outcome, detail = attempt(step, trial)
            failed += [step.__name__] if outcome == "failed" else []
            summary.append(f"{step.__name__:8} {outcome}: {detail}")
            print(summary[-1].encode("ascii", "replace").decode(), flush=True)

        verdict = f"FAILED: {', '.join(failed)}" if failed else "PASSED"
        title = f"cudafetch GPU kit, {datetime.date.today()}, {os.uname().release}"
        report.write("\n".join([title, "", *summary, "", verdict, "", *trial.log]))
    print(f"{verdict}. The report is {path}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

"""Times installs of real CUDA packages from nginx on loopback, against the peers.

The contenders of a case take turns, so that a busy spell slows them alike: trust the ratios within
one run, not the seconds between runs. docs/dev/benchmarks.md has the method.
"""

import argparse
import json
import os
import platform
import random
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import sources
from cases import CASES, Case, Setting
from chart import chart
from report import report
from run import Command, Sample, profile, run_once

FORMAT = 3


@dataclass(frozen=True)
class Figures(Sample):
    """Medians, but for memory the worst run."""

    runs: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    job: str
    link: str
    contenders: dict[str, Figures]
    rival: str  # the fastest
    target: float
    target_mb: float | None

    @property
    def title(self) -> str:
        return f"{self.job.replace('`', '')} ({self.link})"


def summarise(samples: list[Sample]) -> Figures:
    return Figures(
        round(statistics.median(sample.seconds for sample in samples), 4),
        round(statistics.median(sample.cpu_seconds for sample in samples), 2),
        round(max(sample.memory_mb for sample in samples), 1),
        round(max(sample.largest_mb for sample in samples), 1),
        round(statistics.median(sample.disk_mb for sample in samples)),
        round(statistics.median(sample.download_mb for sample in samples)),
        [round(sample.seconds, 4) for sample in samples],
    )


def run_case(case: Case, site: sources.Site, runs: int, folder: Path) -> Outcome:
    contenders = [case.ours, *case.rivals, *case.others]
    samples: dict[str, list[Sample]] = {contender.name: [] for contender in contenders}
    order = random.Random(0)
    site.read_through()
    for _ in range(max(1, round(runs * case.runs))):
        for contender in contenders:
            before = site.bytes_sent()
            sample = run_once(contender, folder, [])
            sent = (site.bytes_sent() - before) / 1e6
            samples[contender.name].append(replace(sample, download_mb=sent))
        # Who comes before matters: a virtual machine may hand idle memory back to its host.
        order.shuffle(contenders)
    figures = {name: summarise(taken) for name, taken in samples.items()}
    rival = min((each.name for each in case.rivals), key=lambda name: figures[name].seconds)
    return Outcome(case.job, case.link.value, figures, rival, case.target, case.target_mb)


def show(outcome: Outcome) -> None:
    print(f"\n{outcome.title}")
    print(f"  {'':26}{'seconds':>8}{'range':>14}{'CPU':>7}  MB: memory  disk  download")
    for name, row in outcome.contenders.items():
        spread = f"{min(row.runs):.2f}-{max(row.runs):.2f}"
        sizes = f"{row.memory_mb:12.0f}{row.disk_mb:6.0f}{row.download_mb:10.0f}"
        print(f"  {name:26}{row.seconds:8.2f}{spread:>14}{row.cpu_seconds:7.2f}{sizes}", flush=True)


def describe_machine() -> dict[str, object]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    programs: Command = ["micromamba", "xz", *map(sources.peer, ["pixi", "uv"])]
    return {
        "processor": models[0] if models else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "versions": {
            Path(program).name: subprocess.check_output([program, "--version"], text=True).strip()
            for program in programs
        },
    }


def save(outcomes: dict[str, Outcome], folder: Path) -> str:
    """Returns the tables."""
    cases = {name: asdict(outcome) for name, outcome in outcomes.items()}
    figures = {"format": FORMAT, "machine": describe_machine(), "cases": cases}
    medians = {
        outcome.title: {name: row.seconds for name, row in outcome.contenders.items()}
        for outcome in outcomes.values()
    }
    (folder / "bench.json").write_text(json.dumps(figures, indent=2) + "\n")
    (folder / "bench.svg").write_text(chart(medians))
    return report(cases)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: {' '.join(CASES)}")
    parser.add_argument(
        "--runs", type=int, default=5, help="default: %(default)s; long cases take fewer"
    )
    parser.add_argument(
        "--profile", action="store_true", help="run cudafetch once more in each case, under perf"
    )
    parser.add_argument("--binary", type=Path, default="build/cudafetch")
    parser.add_argument(
        "--output", type=Path, default="build/bench", help="for the installs and the figures"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}; choose from {', '.join(CASES)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not shutil.which("micromamba"):
        parser.error("micromamba is needed, as a peer and to fetch the packages")
    if arguments.profile and not shutil.which("perf"):
        parser.error("--profile needs perf")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    output = arguments.output.absolute()
    output.mkdir(parents=True, exist_ok=True)
    outcomes = {}
    with tempfile.TemporaryDirectory(dir=output) as work, sources.serve(Path(work)) as site:
        setting, folder = Setting(site, arguments.binary.absolute()), Path(work, "run")
        site.check_caps()
        for name in arguments.cases or CASES:
            case = CASES[name](setting)
            outcomes[name] = run_case(case, site, arguments.runs, folder)
            show(outcomes[name])
            tables = save(outcomes, output)  # now, so that a run that is cut short leaves them
            if arguments.profile:
                (output / f"{name}.profile").write_text(profile(case.ours, folder))
    print(f"\n{tables}\nWrote bench.json and bench.svg in {output}")


if __name__ == "__main__":
    main()

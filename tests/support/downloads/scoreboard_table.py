"""What doctor scored, as the table of docs/dev/scoreboard.md."""

from dataclasses import dataclass, field

from support.downloads.scoreboard import Row


@dataclass
class Score:
    """One environment on one machine. What was not tried, or did not finish, is None."""

    row: Row
    loads: bool
    needs_pip: bool
    verdict: str | None = None  # finding, unchecked or clean
    traced: bool | None = None
    cured: bool | None = None
    cured_by_pip: bool | None = None


def _share(results: list[bool]) -> str:
    return f"{sum(results)} of {len(results)}" if results else "none"


def _cells(scores: list[Score]) -> list[str]:
    broken = [score for score in scores if not score.loads]
    return [
        _share([score.verdict != "finding" for score in scores if score.loads]),
        _share([score.verdict == "finding" for score in broken]),
        str(sum(score.verdict == "unchecked" for score in broken)),
        _share([bool(score.traced) for score in broken]),
        _share([bool(score.cured) for score in broken]),
        _share([bool(score.cured_by_pip) for score in broken if score.needs_pip]),
    ]


@dataclass
class Table:
    scores: list[Score] = field(default_factory=list)

    def __str__(self) -> str:
        head = ["Package", "Healthy: no alarm", "Broken: a finding", "Only unchecked"]
        lines = [
            [*head, "Found by `--trace`", "Loads after the fix", "The rest, after pip"],
            ["---"] * 7,
        ]
        for row in dict.fromkeys(score.row for score in self.scores):
            scores = [score for score in self.scores if score.row == row]
            lines.append([f"{row.name} {row.version}", *_cells(scores)])
        lines.append(["All", *_cells(self.scores)])
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

"""Times the activation of a prefix in each shell, beyond the shell's own start-up.

    scripts/bench/activation.py PREFIX [--environment VENV] [--project FOLDER]

The commands take turns, so that a busy machine slows them alike.
"""

import argparse
import os
import shutil

from detect import medians

# Shell: the options that skip its start-up files, and the command that activates
SHELLS = {
    "dash": ([], '. "$PREFIX/activate.sh"'),
    "bash": (["--norc"], '. "$PREFIX/activate.sh"'),
    "zsh": (["-f"], '. "$PREFIX/activate.sh"'),
    "fish": (["--no-config"], "source $PREFIX/activate.fish"),
    "tcsh": (["-f"], "source $PREFIX:q/activate.csh"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the activation of a prefix.")
    parser.add_argument("prefix")
    parser.add_argument("--binary", default="build/cudafetch")
    parser.add_argument("--environment", help="a virtual environment to activate beside")
    parser.add_argument("--project", help="an installed project, to time `run` in")
    parser.add_argument("--runs", type=int, default=101)
    arguments = parser.parse_args()

    prefix = os.path.abspath(arguments.prefix)
    if not os.path.exists(f"{prefix}/activate.sh"):
        parser.error(f"there is no toolkit in {prefix}")
    env = os.environ | {"PREFIX": prefix}
    if arguments.environment:
        env["VIRTUAL_ENV"] = arguments.environment

    run = [os.path.abspath(arguments.binary), "run"]
    pairs = {"cudafetch run": (["/bin/true"], [*run, "--prefix", prefix, "--", "/bin/true"])}
    if arguments.project:
        os.chdir(arguments.project)
        pairs["in a project"] = (["/bin/true"], [*run, "--", "/bin/true"])
    for name, (options, command) in SHELLS.items():
        if shutil.which(name):
            pairs[name] = ([name, *options, "-c", ""], [name, *options, "-c", command])
    for name, (idle, activating) in pairs.items():
        found = medians({"idle": idle, "activating": activating}, env, arguments.runs)
        wall, processor = (a - b for a, b in zip(found["activating"], found["idle"], strict=True))
        print(f"{name:13} {wall:5.1f} ms, {processor:5.1f} ms of processor time")


if __name__ == "__main__":
    main()

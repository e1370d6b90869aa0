"""bootstrap.ps1 and the GitHub Action, under PowerShell for Windows, on synthetic toolkits."""

import json
import shutil

import pytest
from support import Fault
from support.run.action import WindowsJob
from support.windows.powershell import powershell
from support.windows.wine import native

ZIP = "cudafetch-windows-x86_64.zip"
CARRY_ON = "$ErrorActionPreference = 'Continue'\n"
# Where the toolkit is, and what PATH leads to.
SHOW = """
ConvertTo-Json -EscapeHandling EscapeNonAscii @(
    $env:CUDA_PATH, (Get-Command cuda_nvcc.exe).Source, "$(cudafetch list)"
)"""


@pytest.fixture
def release(cudafetch, windows_dist, tmp_path):
    folder = shutil.copytree(windows_dist, tmp_path / "[é] & 100% release")
    cudafetch.env |= {"CUDAFETCH_RELEASE": native(folder), "DIST": native(folder)}
    return folder


def bootstrap(arguments):
    return f'& "$env:DIST\\bootstrap.ps1" {arguments}\n'


def test_a_job_downloads_cudafetch_once_and_gets_a_toolkit(cudafetch, server, serve, release):
    downloads = serve(release)
    downloads.inject(ZIP, Fault(status=503))
    script = bootstrap("--tool-only | Out-Null")
    script += bootstrap("13.0 --with cufft,curand --gpu 8.0,9.0 --prefix $env:TO --no-verify")
    prefix = native(cudafetch.prefix)
    tools = cudafetch.prefix.parent / "[tools]"
    variables = {"CUDAFETCH_RELEASE": downloads.url, "CUDAFETCH_TOOLS": native(tools), "TO": prefix}
    result = powershell(cudafetch, script + SHOW, **variables)
    assert "13.0 means" in result.err  # and not the number 13
    root, program, _ = json.loads(result.out[result.out.index("[\n") :])
    assert (root, program) == (prefix, f"{prefix}\\bin\\cuda_nvcc.exe")
    for name in ("libcufft", "libcurand"):
        assert (cudafetch.prefix / f"include/{name}.h").read_text() == "13.0.2"
    assert len(downloads.asked(ZIP)) == 2  # with the one that was refused


def test_a_refusal_is_the_status_and_stops_a_job(cudafetch, mirror):
    variables = {"DIST": native(cudafetch.binary.parents[2] / "scripts")}
    variables["WINEPATH"] = native(cudafetch.binary.parent)
    refused = bootstrap("13.0 --driver 12.2")
    script = f"& {{ {CARRY_ON}{refused}$LASTEXITCODE }}\n{refused}'went on'"
    result = powershell(cudafetch, script, expect=1, **variables)
    assert result.out == "3\n"
    assert result.err.count("CUDA 13.0 is newer than") == 2


def test_each_failure_to_get_cudafetch_says_why_and_unpacks_nothing(cudafetch, release):
    with (release / ZIP).open("ab") as file:
        file.write(b"\0")
    changes = {
        "": f"{ZIP} has the SHA-256",
        f"$env:CUDAFETCH_RELEASE_SHA256 = '{'A' * 64}'": f"not {'a' * 64}",
        "$env:CUDAFETCH_RELEASE = 'nowhere'": f"cannot get {ZIP} from CUDAFETCH_RELEASE",
        "$env:CUDAFETCH_RELEASE = ''": "there is no cudafetch on PATH",
    }
    script = CARRY_ON + "".join(
        f"{change}\n{bootstrap('12.4')}$LASTEXITCODE\n" for change in changes
    )
    result = powershell(cudafetch, script, expect=1)
    assert result.out.split() == ["1"] * len(changes)
    for line, cause in zip(result.err.splitlines(), changes.values(), strict=True):
        assert cause in line
    assert not list(cudafetch.home.rglob("cudafetch-tools/*"))


@pytest.fixture
def new_job(cudafetch, server, release, tmp_path):
    def start():
        for folder in (tmp_path / "é & job", cudafetch.home / ".local"):
            shutil.rmtree(folder, ignore_errors=True)
        return WindowsJob(cudafetch, tmp_path / "é & job", tmp_path / "caches")

    return start


def test_the_action_activates_the_toolkit_for_later_steps(cudafetch, new_job):
    job, prefix = new_job(), native(cudafetch.prefix)
    cudafetch.env["CUDAFETCH_PREFIX"] = prefix
    outputs = job.use_action(version="12", components="nvcc,\ncufft", options="--no-verify")
    assert outputs == {"prefix": prefix, "release": "12.4.1"}
    undo = '& "$env:CUDA_PATH\\deactivate.ps1"; if (Get-Command cuda_nvcc -ea Ignore) { exit 9 }'
    root, program, listed = job.run(f"{SHOW}\n{undo}").json
    assert (root, program) == (prefix, f"{prefix}\\bin\\cuda_nvcc.exe")
    assert "12.4.1" in listed
    headers = {path.stem for path in cudafetch.prefix.glob("include/lib*")}
    assert "libcufft" in headers and "libcublas" not in headers


def test_a_second_job_has_the_actions_cache(new_job, server):
    new_job().use_action(version="12.4", options="--no-verify")
    server.requests.clear()
    new_job().use_action(version="12.4.1", options="--no-verify")
    assert not server.asked()


def test_an_input_of_the_action_is_never_run(cudafetch, new_job):
    with pytest.raises(AssertionError, match=r"\[exit 2\]"):
        new_job().use_action(version='"; New-Item ran; $(New-Item ran)')
    assert not (cudafetch.home / "ran").exists()

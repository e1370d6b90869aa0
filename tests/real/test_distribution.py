"""The main job from each form that cudafetch comes in, run outside the checkout and not as root."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest
from support import CHECKOUT, DATA, real
from support.downloads.clients import User, client, copy_checkout
from support.downloads.packages import Unavailable, conda_environment
from support.run.action import ACTION, Job

pytestmark = pytest.mark.xdist_group("portable build")

MACHINE = os.uname().machine
TARBALL = f"cudafetch-linux-{MACHINE}.tar.gz"
MAIN_JOB = """
    test "$(id -u)" != 0
    cudafetch 12.4 --only nvcc --require-gpu
    eval "$(cudafetch env)"
    nvcc release.cu -o release
    command -v cudafetch
    command -v nvcc
    ./release
"""
# Another user may not be able to reach the Python that runs the tests.
MAKE_VENV = f"{shlex.quote(sys.executable)} -m venv venv || python3 -m venv venv"
SETUP_PY = """
import cudafetch, setuptools, subprocess
toolkit = cudafetch.ensure("12.4", options=["--only=nvcc"])
subprocess.run("cd; nvcc release.cu -o release", shell=True, env=toolkit.environment, check=True)
setuptools.setup(name="project", version="1", py_modules=[])
"""


@pytest.fixture(scope="module")
def dist():
    if not shutil.which("micromamba"):
        raise Unavailable("make dist needs micromamba")
    subprocess.run(["make", "-s", "dist"], cwd=CHECKOUT, check=True)
    return CHECKOUT / "dist"


@pytest.fixture
def source():
    return real.mirror(real.cuda("12.4", "nvcc"))


@pytest.fixture
def user(serve, source):
    user = User()
    user.use_source(serve(source))
    user.use_driver("12.4")
    shutil.copy(DATA / "release.cu", user.home)
    yield user
    user.close()


def assert_done(result, program, prefix):
    assert result.out.splitlines()[-3:] == [str(program), f"{prefix}/bin/nvcc", "12.4 12040"]


def default_prefix(user):
    return user.home / ".local/share/cudafetch/cuda-12.4"


def pip_install(user, requirement):
    """Installs it in a new venv, and runs the main job there."""
    venv = user.home / "venv"
    script = f'{MAKE_VENV}; venv/bin/pip install --quiet "$1"'
    user.spawn("sh", "-ec", script, "sh", requirement).wait(timeout=1200)
    result = user.shell(". venv/bin/activate" + MAIN_JOB)
    assert_done(result, venv / "bin/cudafetch", venv / "opt/cuda")
    assert (venv / "share/man/man1/cudafetch.1").exists()
    return venv


def test_the_checksums_cover_every_download(dist):
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=dist, text=True)
    names = {path.name for path in dist.iterdir()} - {"SHA256SUMS"}
    assert set(checked.splitlines()) == {f"{name}: OK" for name in names}


@pytest.mark.needs("x86_64-w64-mingw32-gcc")
def test_the_downloads_for_windows_are_there(dist):
    """tests/windows tries them."""
    for name in ("cudafetch-windows-x86_64.zip", "cudafetch-*-win_amd64.whl", "bootstrap.ps1"):
        assert list(dist.glob(name))


def test_the_download_has_licences_and_no_trace_of_the_builder(dist):
    with tarfile.open(dist / TARBALL) as tarball:
        assert {member.mode for member in tarball} == {0o644, 0o755}
        members = (member for member in tarball if member.isfile())
        files = {m.name.partition("/")[2]: tarball.extractfile(m).read() for m in members}
    listed = files["share/licenses/cudafetch/LIBRARIES"].decode().splitlines()[2:]
    libraries = {line.split()[0] for line in listed}
    assert libraries >= {"libarchive", "libcurl", "liblzma", "openssl", "jansson", "yaml", "zstd"}
    assert libraries <= {name.split("/")[3] for name in files if name.startswith("share/licenses")}
    assert not [name for name, data in files.items() if b"cudafetch-tools/dist-" in data]


def test_the_program_was_linked_with_no_path_of_the_builder(dist):
    """patchelf would replace it, but its length would change the download's bytes."""
    assert b"cudafetch-tools/dist-" not in (CHECKOUT / "build/portable/cudafetch").read_bytes()


def test_the_wheel(user, dist):
    (wheel,) = dist.glob(f"*-py3-none-manylinux_2_28_{MACHINE}.whl")
    venv = pip_install(user, shutil.copy(wheel, user.folder))
    code = "import cudafetch; print(cudafetch.ensure('12.4', prefix='venv/opt/cuda').nvcc)"
    assert user.shell('venv/bin/python -c "$1"', code).out == f"{venv}/opt/cuda/bin/nvcc\n"
    user.shell("venv/bin/python -m cudafetch remove --prefix venv/opt/cuda")
    user.shell("venv/bin/pip uninstall --yes cudafetch")
    assert not [path for path in venv.rglob("*") if path.is_file() and "cudafetch" in path.name]


def test_a_setup_py_gets_its_toolkit_in_an_isolated_build(user, dist):
    (wheel,) = dist.glob("*manylinux*.whl")
    requirement = f"cudafetch @ file://{shutil.copy(wheel, user.folder)}"
    project = user.home / "project"
    project.mkdir()
    (project / "pyproject.toml").write_text(
        f'[build-system]\nrequires = ["setuptools", "{requirement}"]\n'
    )
    (project / "setup.py").write_text(SETUP_PY)
    user.give(project)
    user.shell(f"{MAKE_VENV}; venv/bin/pip install --quiet ./project")
    assert user.shell("./release").out == "12.4 12040\n"


def test_the_sdist(user, dist):
    (sdist,) = dist.glob("cudafetch-[0-9]*.tar.gz")
    pip_install(user, shutil.copy(sdist, user.folder))


def test_pip_from_git(user):
    user.give(copy_checkout(user.home / "repository"))
    identity = "-c user.name=test -c user.email=test@example.com"
    user.shell(f"cd repository; git init -q; git add -A; git {identity} commit -qm all")
    pip_install(user, f"git+file://{user.home}/repository")


def test_make_install(user):
    user.give(copy_checkout(user.home / "checkout"))
    user.shell('make -s -j"$(nproc)" -C checkout install PREFIX="$HOME/local"; mv checkout moved')
    result = user.shell('PATH="$HOME/local/bin:$PATH"' + MAIN_JOB)
    assert_done(result, user.home / "local/bin/cudafetch", default_prefix(user))
    assert not user.shell('make -s -C moved uninstall PREFIX="$HOME/local"; find local -type f').out


def test_the_download_in_a_bare_root_with_glibc_2_28(user, dist, source, serve, authority):
    """The root has glibc, a shell, a compiler and Red Hat's place for certificates."""
    sysroot = f"sysroot_linux-{MACHINE.replace('x86_64', '64')}=2.28"
    specs = [sysroot, "gxx=13", "bash", "coreutils", "bubblewrap"]
    tools = conda_environment(user.folder / "tools", *specs)
    assert not [*tools.glob("lib/libcurl*"), *tools.glob("lib/libarchive*")]
    glibc = tools / f"{MACHINE}-conda-linux-gnu/sysroot/lib64"
    certificates = shutil.copy(authority.path, user.folder)
    shutil.copytree(CHECKOUT / "tests/driver", user.home / "driver")
    shutil.unpack_archive(dist / TARBALL, user.home)
    (program,) = user.home.glob("cudafetch-*/bin/cudafetch")
    user.use_source(serve(source, tls=authority))

    root = [tools / "bin/bwrap", "--unshare-user", "--uid", "1000", "--tmpfs", "/var/tmp"]
    root += ["--bind", user.folder, user.folder]
    root += ["--ro-bind", glibc, "/lib64", "--symlink", "/lib64", "/lib"]
    root += [
        "--symlink",
        tools / "bin/bash",
        "/bin/sh",
        "--dev",
        "/dev",
        "--bind",
        "/proc",
        "/proc",
    ]
    root += ["--ro-bind", certificates, "/etc/pki/tls/certs/ca-bundle.crt"]
    for name in ("libgcc_s.so.1", "libstdc++.so.6"):  # for nvcc
        root += ["--ro-bind", tools / "lib" / name, f"/usr/lib64/{name}"]
    root += ["--setenv", "PATH", f"{program.parent}:{tools}/bin"]
    root += ["--setenv", "LD_LIBRARY_PATH", user.home]
    script = "gcc -D_GNU_SOURCE -shared -fPIC driver/*.c -o libcuda.so.1; cudafetch detect"
    unset = dict.fromkeys(["CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"])
    result = user.spawn(*root, "/bin/sh", "-ec", script + MAIN_JOB, env=unset).wait()
    assert "2.28" in result.out
    assert_done(result, program, default_prefix(user))


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_the_download_trusts_the_certificates_that_a_variable_names(
    cudafetch, dist, mirror, serve, authority, variable
):
    shutil.unpack_archive(dist / TARBALL, cudafetch.home)
    (cudafetch.binary,) = cudafetch.home.glob("cudafetch-*/bin/cudafetch")
    (cudafetch.home / "libcrypto.so.3").write_text("an environment's own, which must not be loaded")
    cudafetch.env["LD_LIBRARY_PATH"] = cudafetch.home
    cudafetch.use_source(serve(mirror, tls=authority))
    assert "certificate" in cudafetch.install("12.4", expect=4).err
    cudafetch.install("12.4", env={variable: authority.path})


@pytest.mark.parametrize("tool", ["released", "compiled"])
def test_the_action_gives_a_later_step_a_working_nvcc(cudafetch, dist, source, serve, tool):
    job = Job(cudafetch, cudafetch.home / "job", cudafetch.home / "caches")
    inputs = {"tool": serve(dist).url} if tool == "released" else {}
    outputs = job.use_action(version="12.4", components="nvcc", source=serve(source).url, **inputs)
    assert outputs["release"] == "12.4.1"
    later = job.run(f"nvcc {DATA}/release.cu -o release; ./release; command -v nvcc")
    assert later.out == f"12.4 12040\n{outputs['prefix']}/bin/nvcc\n"


def test_actionlint_passes_the_workflows(tmp_path):
    shutil.copytree(ACTION, tmp_path / "recipes/github-action")
    shutil.copytree(ACTION.with_name("workflows"), tmp_path / ".github/workflows")
    shutil.copy(ACTION / "example.yml", tmp_path / ".github/workflows")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run([client("actionlint")], cwd=tmp_path, check=True)

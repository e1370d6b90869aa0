"""doctor's findings on small DLLs. Wine's loader tells whether a fault and its fix are real."""

import os
import shutil

import pytest
from support.binaries import pe
from support.binaries.elf import put
from support.binaries.fatbin import fatbin
from support.platforms import WINDOWS
from support.run.doctor import Report
from support.windows.powershell import powershell
from support.windows.wine import native

LT, BLAS = "cublasLt64_11.dll", "cublas64_11.dll"

pytestmark = pytest.mark.usefixtures("from_cmd")


@pytest.fixture
def program(cudafetch, lister):
    """Makes one that imports these DLLs, and prints the path of each that is loaded."""

    def make(imports, **more):
        folder = cudafetch.home / "app"
        folder.mkdir(exist_ok=True)
        shutil.copy(lister.dll, folder)
        imports = imports if isinstance(imports, dict) else {name: ["answer"] for name in imports}
        return pe.write(folder / "app.exe", {lister.dll.name: ["answer"]} | imports, **more)

    return make


@pytest.fixture
def source(mirror, tmp_path):
    """Has a cuBLAS that loads, for CUDA 11 and 12."""
    for label, major in {"11.8.0": 11, "12.4.1": 12}.items():
        files = place_blas(tmp_path / f"blas{major}", major)
        members = {f"bin/{path.name}": path.read_bytes() for path in files}
        mirror.add(label, "libcublas", members, platform=WINDOWS)
    return mirror


def place_blas(folder, major=11):
    lt = pe.write(folder / f"cublasLt64_{major}.dll", exports=["answer", "cublasLtNew"])
    return lt, pe.write(folder / f"cublas64_{major}.dll", [lt.name])


def loads(cudafetch, program, before=""):
    return cudafetch.follow(f'{before}\n"{native(program)}"', expect=None).out.splitlines()


def activation(fixed):
    return "call " + fixed.out.splitlines()[-1].strip()


def test_every_missing_dll_is_named_and_fixed(cudafetch, source, program):
    app = program([LT], delayed=[BLAS])
    assert not loads(cudafetch, app)
    report = Report(cudafetch, app)
    assert report.missing == {LT: ("cublas", [11]), BLAS: ("cublas", [11])}
    fixed = cudafetch.follow(report.only("library-missing", app))
    prefix = cudafetch.data / "cuda-11.8"
    assert native(prefix / "bin" / LT) in loads(cudafetch, app, activation(fixed))
    assert "activate" in Report(cudafetch, app).only("library-unreachable")


def test_the_prefix_s_own_dlls_are_not_exposed(cudafetch, source):
    fixed = cudafetch("doctor", "--fix", pe.write(cudafetch.home / "module.pyd", [LT]), expect=1)
    assert "add_dll_directory" in fixed.out
    assert not list(cudafetch.data.glob("cuda-*/.cudafetch/exposed"))


def test_a_program_beside_a_venv_needs_activation(cudafetch, source, program, venv):
    app = program([LT])
    cudafetch("doctor", "--fix", venv.root, app)
    fix = Report(cudafetch, venv.root, app).only("library-unreachable")
    assert native(venv.root / "opt/cuda/bin" / LT) in loads(cudafetch, app, f"call {fix}")


def test_another_major_goes_beside_the_toolkit(cudafetch, source, program):
    cudafetch.install("12.4", "--only", "cublas")
    app = program([LT])
    assert "No fault found" in cudafetch("doctor", "--fix", app, "--prefix", cudafetch.prefix).out
    assert {LT, "cublasLt64_12.dll"} <= {path.name for path in (cudafetch.prefix / "bin").iterdir()}


@pytest.mark.parametrize("word", [LT, "CUBLASLT64_11.DLL", f'Could not locate "{LT}". Please'])
def test_a_dll_s_name_is_enough(cudafetch, source, word):
    assert [name.lower() for name in Report(cudafetch, word).missing] == [LT.lower()]
    cudafetch("doctor", "--fix", word)
    assert (cudafetch.data / "cuda-11.8/bin" / LT).exists()


def test_error_126_names_the_file_that_was_opened(cudafetch):
    provider = pe.write(cudafetch.home / "my models/provider.dll", [LT])
    message = f'LoadLibrary failed with error 126 "" when trying to load "{native(provider)}"'
    assert list(Report(cudafetch, message).missing) == [LT]


def test_an_unreachable_dll_is_exposed_with_no_download(cudafetch, program):
    toolkit = cudafetch.env["CUDA_PATH"] = cudafetch.home / "toolkit"
    lt, blas = place_blas(toolkit / "bin/x64")
    app = program([BLAS])
    fixed = cudafetch.follow(Report(cudafetch, app).only("library-unreachable", blas))
    (exposed,) = cudafetch.data.glob(f"cuda-*/.cudafetch/exposed/{LT}")
    assert native(exposed) in loads(cudafetch, app, activation(fixed))
    assert native(exposed) in cudafetch("run", "--", app).out
    undone = f"{activation(fixed)}\n{activation(fixed).replace('activate', 'deactivate')}"
    assert not loads(cudafetch, app, undone)
    cudafetch("remove")
    assert lt.exists() and not list(cudafetch.data.glob("cuda-*"))


def test_a_dll_of_another_major_under_this_name(cudafetch, source, program):
    app = program([LT])
    impostor = pe.write(app.with_name(LT), own_name="cublasLt64_12.dll")
    fix = Report(cudafetch, app).only("library-wrong-soname", "really cublasLt64_12.dll", impostor)
    assert "No fault found" in cudafetch.follow(fix).out


def test_a_shared_name_of_another_major(cudafetch, program):
    app = program(["cudart64_12.dll", "cudnn64_9.dll"])
    pe.write(app.with_name("cudart64_12.dll"))
    pe.write(app.with_name("cudnn64_9.dll"))
    pe.write(app.with_name("cudnn_engines_precompiled64_9.dll"), constants=["cublasLt64_13.dll"])
    Report(cudafetch, app).only("library-wrong-major", "for CUDA 13, where CUDA 12's is needed")


def test_an_old_copy_in_the_current_folder_hides_the_right_one(cudafetch, program):
    app = program({LT: ["cublasLtNew"]})
    right, _ = place_blas(cudafetch.home / "toolkit")
    old = pe.write(cudafetch.home / LT)
    cudafetch.use_driver_in(right.parent)
    fix = Report(cudafetch, app).only("library-shadowed", old, right, "lacks cublasLtNew")
    assert native(old) in loads(cudafetch, app)
    assert native(right) in loads(cudafetch, app, fix)


@pytest.mark.parametrize(("machine", "state"), [(pe.I386, "32-bit"), (pe.ARM64, "processor")])
def test_a_dll_for_another_processor(cudafetch, program, machine, state):
    app = program([LT])
    pe.write(app.with_name(LT), machine=machine)
    assert not loads(cudafetch, app)
    Report(cudafetch, app).only("file-damaged", state)


def place_cudnn(folder, *constants):
    parts = ["cudnn_ops_infer64_8.dll", "cudnn_cnn_infer64_8.dll"]
    pe.write(folder / "cudnn64_8.dll", constants=parts)
    pe.write(folder / parts[0])
    return pe.write(folder / parts[1], constants=constants)


def test_cudnn_8_opens_zlibwapi_unless_it_has_zlib(cudafetch, program):
    app = program(["cudnn64_8.dll"])
    part = place_cudnn(app.parent, "zlibwapi.dll")
    assert "8.9.5" in Report(cudafetch, app).only("dependency-missing", "zlibwapi.dll", part)
    zlib = pe.write(app.with_name("zlibwapi.dll"), machine=pe.I386)
    Report(cudafetch, app).only("file-damaged", zlib, "32-bit")
    zlib.unlink()
    place_cudnn(app.parent, "zlibwapi.dll", " inflate 1.2.13 Copyright")
    assert Report(cudafetch, app).ids == []


def test_zlibwapi_is_exposed_with_the_cudnn_that_it_lies_beside(cudafetch, program):
    toolkit = cudafetch.env["CUDA_PATH"] = cudafetch.home / "toolkit"
    pe.write(place_cudnn(toolkit / "bin", "zlibwapi.dll").with_name("zlibwapi.dll"))
    fix = Report(cudafetch, program(["cudnn64_8.dll"])).only("library-unreachable")
    assert "No fault found" in cudafetch.follow(fix).out


def test_cudnn_8_opens_cublas(cudafetch, program):
    app = program(["cudnn64_8.dll"])
    place_cudnn(app.parent)
    pe.write(app.with_name("cudnn_ops_infer64_8.dll"), constants=[LT])
    assert list(Report(cudafetch, app).missing) == [LT]


def test_a_newer_cudnn_8_goes_in_front_of_one_that_lacks_zlib(cudafetch, mirror, program, tmp_path):
    place_cudnn(tmp_path / "old", "zlibwapi.dll")
    place_cudnn(tmp_path / "new")
    members = {f"bin/{path.name}": path.read_bytes() for path in (tmp_path / "new").iterdir()}
    mirror.add("8.9.7", "cudnn", members, product="cudnn", variant="cuda11", platform=WINDOWS)
    cudafetch.use_driver_in(tmp_path / "old")
    app = program(["cudart64_110.dll", "cudnn64_8.dll"])
    pe.write(app.with_name("cudart64_110.dll"))
    fixed = cudafetch.follow(Report(cudafetch, app).only("dependency-missing"))
    assert "No fault found" in fixed.out


def test_the_visual_cxx_runtime(cudafetch, program):
    """Wine has the usual ones, and lacks this."""
    app = program(["VCRUNTIME140_threads.dll"])
    assert not loads(cudafetch, app)
    assert "VCRedist" in Report(cudafetch, app).only("dependency-missing", "Visual C++ runtime")


def test_what_cannot_be_judged_is_listed(cudafetch, program):
    result = cudafetch("doctor", program([], constants=["cufft64_11.dll"]))
    assert "may open cufft64_11.dll" in result.out and "Inconclusive" in result.out
    assert "--trace" not in result.out
    assert "keeps no log" in cudafetch("doctor", "--trace", "--", "cmd", expect=2).err


def test_device_code_is_judged(cudafetch, tmp_path):
    dll = pe.write(tmp_path / "kernels.dll", fatbins=fatbin(["sm_89", "compute_89"], "12.4"))
    cudafetch.use_driver("12.4", gpus="Card:86")
    Report(cudafetch, dll).only("gpu-unsupported", "sm_89, compute_89", "sm_86")
    cudafetch.use_driver("12.4", gpus="Card:90")
    assert Report(cudafetch, dll).ids == []


def test_the_driver(cudafetch, program):
    assert "no NVIDIA GPU" in Report(cudafetch).notes
    app = program(["cudart64_13.dll"])
    pe.write(app.with_name("cudart64_13.dll"))
    cudafetch.use_driver("12.4")
    assert Report(cudafetch).ids == []
    Report(cudafetch, app).only("driver-too-old", "CUDA 13")
    hidden = {"CUDA_VISIBLE_DEVICES": "-1"}
    fix = Report(cudafetch, env=hidden).only("gpu-not-visible")
    assert "No fault found" in cudafetch.follow(f"{fix}\ncudafetch doctor", **hidden).out
    put(app.with_name("nvcuda.dll"), "<html>")
    assert "driver-damaged" in Report(cudafetch, app).ids


def test_a_changed_prefix_is_repaired(cudafetch, source):
    cudafetch.install("11.8", "--only", "cublas")
    assert Report(cudafetch, "--prefix", cudafetch.prefix).ids == []
    (cudafetch.prefix / "bin" / LT).unlink()
    assert Report(cudafetch, "--prefix", cudafetch.prefix).ids == ["prefix-damaged"]
    cudafetch("doctor", "--fix", "--prefix", cudafetch.prefix)
    assert (cudafetch.prefix / "bin" / LT).exists()


def test_cuda_path_names_a_folder_that_is_gone(cudafetch):
    stale = {"CUDA_PATH": r"C:\gone\v11.2"}
    fix = Report(cudafetch, env=stale).only("cuda-home", "v11.2")
    assert "No fault found" in cudafetch.follow(f"{fix}\ncudafetch doctor", **stale).out


def test_advice_for_powershell(cudafetch, source, program):
    """The folder's name has what PowerShell takes for a quote, a variable and a pattern."""
    del cudafetch.env["PROMPT"]
    folder = cudafetch.home / "it\u2019s Zo\u00eb's $HOME [1]"
    impostor = pe.write(folder / LT, own_name="cublasLt64_12.dll")
    app = shutil.copytree(program([LT]).parent, folder, dirs_exist_ok=True) / "app.exe"
    fix = Report(cudafetch, app).only("library-wrong-soname")
    define = f"Set-Alias cudafetch '{native(cudafetch.binary)}'"
    activate = powershell(cudafetch, f"{define}\n{fix}").out.splitlines()[-1]
    assert not impostor.exists()
    loaded = powershell(cudafetch, f"{activate}\n& $env:APP", APP=native(app)).out
    assert native(cudafetch.data / "cuda-11.8/bin" / LT) in loaded

    stale = {"CUDA_PATH": r"C:\gone"}
    fix = Report(cudafetch, env=stale).only("cuda-home")
    assert "No fault" in powershell(cudafetch, f"{define}\n{fix}\ncudafetch doctor", **stale).out


def test_a_prefix_whose_scripts_cannot_expose_gets_new_ones(cudafetch, source, program):
    """The first release for Windows had no rule for that folder."""
    cudafetch.install("12.4", "--only", "cublas")
    for name, word in {"activation/rules": b"/exposed", "activate.bat": b"_count"}.items():
        (file,) = cudafetch.prefix.glob(f".cudafetch/generations/*/{name}")
        old = file.stat()
        file.write_bytes(file.read_bytes().replace(word, word[:-1] + b"X"))
        os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
    place_blas(cudafetch.home / "toolkit/bin")
    cudafetch.env["CUDAFETCH_PREFIX"] = cudafetch.prefix
    cudafetch("doctor", "--fix", program([LT]), env={"CUDA_HOME": cudafetch.home / "toolkit"})
    assert "/exposed" in (cudafetch.prefix / "activation/rules").read_text()


def test_names_in_capitals(cudafetch, program):
    app = program([LT.upper(), "NVCUDA.DLL"])
    app.rename(app.with_name("APP.EXE"))
    report = Report(cudafetch, app.parent)
    assert (report.ids, list(report.missing)) == (["library-missing"], [LT.upper()])
    plugin = pe.write(cudafetch.home / "v1.0/GPU.DLL", [LT])
    assert list(Report(cudafetch, f'when trying to load "{native(plugin)}"').missing) == [LT]


def test_a_plug_in_gets_the_dlls_beside_its_program(cudafetch, lister):
    folder = cudafetch.home / "app"
    plugin = pe.write(folder / "plugins/gpu.dll", [BLAS])
    app = shutil.copy(lister.exe, folder)
    assert list(Report(cudafetch, folder).missing) == [BLAS]
    _, blas = place_blas(folder)
    assert native(blas) in cudafetch.run(app, native(plugin), "0").out
    assert Report(cudafetch, folder).ids == []


def test_a_need_of_the_dll_that_uses_cuda_counts_in_a_folder(cudafetch, program):
    app = program(["ggml-cuda.dll"])
    pe.write(app.with_name("ggml-cuda.dll"), [BLAS, "VCRUNTIME140_threads.dll"])
    place_blas(app.parent)
    assert not loads(cudafetch, app)
    Report(cudafetch, app.parent).only("dependency-missing", "Visual C++ runtime")


def test_a_program_may_open_the_dll_beside_it(cudafetch, program):
    app = program([])
    pe.write(app.with_name("ggml-cuda.dll"), [BLAS])
    assert list(Report(cudafetch, app).missing) == [BLAS]


def test_a_program_s_plug_ins_in_sub_folders_are_examined(cudafetch):
    program = pe.write(cudafetch.home / "ollama/ollama.exe")
    other = pe.write(program.parent / "tools/other.exe")
    pe.write(other.parent / "plugins/gpu.dll", [LT])
    report = Report(cudafetch, program)
    assert (report.ids, report.json["unchecked"][0]["name"]) == ([], str(other.parent))
    plugin = pe.write(program.parent / "lib/ollama/cuda_v11/ggml-cuda.dll", [BLAS])
    assert list(Report(cudafetch, program).missing) == [BLAS]
    place_blas(plugin.parent)
    assert Report(cudafetch, program).ids == []


def test_a_program_with_a_plug_in_for_each_cuda_needs_only_one_to_run(cudafetch):
    program = pe.write(cudafetch.home / "ollama/ollama.exe")
    cudafetch.use_driver("12.4", gpus="Card:86")
    for major, faults in {13: ["driver-too-old"], 12: []}.items():
        _, blas = place_blas(program.parent / f"lib/ollama/cuda_v{major}", major)
        code = fatbin(["sm_86"], f"{major}.0")
        pe.write(blas.with_name("ggml-cuda.dll"), [blas.name], fatbins=code)
        assert Report(cudafetch, program).ids == faults


def test_a_plug_in_belongs_to_the_nearest_program(cudafetch):
    suite = pe.write(cudafetch.home / "suite/launcher.exe").parent
    place_blas(pe.write(suite / "bin/app.exe").parent)
    pe.write(suite / "bin/plugins/gpu.dll", [BLAS])
    assert Report(cudafetch, suite).ids == []


def test_a_launcher_of_an_unknown_python_is_unchecked(cudafetch):
    command = pe.write(cudafetch.home / "pipx/whisper.exe", constants=["__main__.py"])
    assert "it starts a Python" in cudafetch("doctor", command).out

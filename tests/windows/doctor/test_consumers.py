"""Real packages for Windows, in a venv of conda-forge's Python that is never activated."""

import pytest
from support import real
from support.downloads import real_sources
from support.run.doctor import Report

NUMPY = "numpy==1.26.4"  # NumPy 2 calls crealf, which Wine lacks
ONNXRUNTIME = "onnxruntime-gpu==1.32.0"
CUDNN = "nvidia-cudnn-cu13==9.29.0.40"
# The model is y = Relu(x), on one float.
SESSION = """
import onnxruntime
value = b"\\x12\\x0a\\x0a\\x08\\x08\\x01\\x12\\x04\\x0a\\x02\\x08\\x01"
graph = b"\\x0a\\x0c\\x0a\\x01x\\x12\\x01y\\x22\\x04Relu\\x12\\x01g"
graph += b"\\x5a\\x0f\\x0a\\x01x" + value + b"\\x62\\x0f\\x0a\\x01y" + value
model = b"\\x08\\x08\\x3a" + bytes([len(graph)]) + graph + b"\\x42\\x02\\x10\\x0d"
onnxruntime.InferenceSession(model, providers=["CUDAExecutionProvider"])
"""

pytestmark = pytest.mark.usefixtures("from_cmd")


def test_large_onnxruntime_loads_its_provider_after_the_fix(cudafetch, venv, serve, shared_store):
    wheels = real.wheels("13.0", "cublas", "cufft", "nvrtc", platform="win_amd64", beside=[CUDNN])
    cudafetch.use_source(serve(real_sources.index_of(wheels)))
    cudafetch.env["CUDAFETCH_CACHE"] = shared_store
    cudafetch.use_driver("13.0")
    venv.install(ONNXRUNTIME, NUMPY)
    assert '"cublasLt64_13.dll" which is missing' in venv.attempt(SESSION)

    report = Report(cudafetch, venv.root)
    names = {"cublasLt64_13.dll", "cublas64_13.dll", "cufft64_12.dll", "cudnn64_9.dll"}
    assert set(report.missing) == names
    assert "No fault found" in cudafetch.follow(report.only("library-missing")).out

    # It gets as far as the runtime's first call, for which the test driver is too little.
    after = venv.attempt(SESSION)
    assert "cudaSetDevice" in after and "which is missing" not in after
    assert Report(cudafetch, venv.python).ids == []


BLAS_12 = {"cublasLt64_12.dll", "cublas64_12.dll"}
NEEDS = {
    "onnxruntime-gpu==1.18.1": {"cublasLt64_11.dll", "cublas64_11.dll", "cudnn64_8.dll"}
    | {"cufft64_10.dll", "cudart64_110.dll"},
    "ctranslate2==4.9.5": {"cublas64_12.dll"},
    "bitsandbytes==0.51.0": BLAS_12 | {"cudart64_12.dll"},
    "cupy-cuda12x==14.3.0": BLAS_12
    | {"nvrtc64_120_0.dll", "curand64_10.dll", "cufft64_11.dll"}
    | {"cusparse64_12.dll", "cusolver64_11.dll"},
}


@pytest.mark.parametrize("spec", NEEDS)
def test_large_packages_get_all_their_dlls_named(cudafetch, venv, spec):
    """The names are those that each package's DLLs import, or have among their constants."""
    cudafetch.use_driver("12.8")
    venv.install(spec)
    report = Report(cudafetch, venv.root)
    assert set(report.missing) == NEEDS[spec]
    assert set(report.ids) - {"headers-missing"} == {"library-missing"}
    assert report.json["unchecked"] == []

"""recipes/slurm under a real Slurm of one node, in a namespace whose only network is loopback."""

import getpass
import os
import shutil
import socket

import pytest
from support import CHECKOUT, DATA, real, wait_until
from support.run.runner import TEST_DRIVER

RECIPES = CHECKOUT / "recipes/slurm"

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
TaskProlog={folder}/be-a-gpu-node
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
MpiDefault=none
MailProg=/bin/true
GresTypes=gpu
NodeName=node1 NodeAddr=127.0.0.1 NodeHostname={host} CPUs=1 Gres=gpu:1
PartitionName=gpu Nodes=node1 Default=YES
"""

# Slurm adds these to the environment of tasks, so only the compute node has a driver.
TASK_PROLOG = f"""#!/bin/sh
echo export LD_LIBRARY_PATH={TEST_DRIVER}
echo export TEST_DRIVER_VERSION=13000
echo export TEST_DRIVER_GPUS=A100:80
"""


@pytest.fixture
def cluster(cudafetch, no_network, tmp_path):
    """Starts Slurm. `cudafetch` is then a user on the login node, with the binary on PATH."""
    cudafetch.env["PATH"] = f"{cudafetch.binary.parent}:{cudafetch.env['PATH']}:/usr/sbin:/sbin"
    for tool in ("munged", "slurmctld", "slurmd", "sbatch", "ip"):
        if not shutil.which(tool, path=cudafetch.env["PATH"]):
            pytest.skip(f"{tool} is not installed")
    if os.geteuid():
        pytest.skip("slurmd needs root to start a job")

    folder = tmp_path / "slurm"
    (folder / "spool").mkdir(parents=True)
    host = socket.gethostname().split(".")[0]
    (folder / "slurm.conf").write_text(
        SETTINGS.format(host=host, user=getpass.getuser(), folder=folder)
    )
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    (folder / "be-a-gpu-node").write_text(TASK_PROLOG)
    (folder / "be-a-gpu-node").chmod(0o755)
    (folder / "munge.key").write_bytes(os.urandom(128))
    cudafetch.env["SLURM_CONF"] = folder / "slurm.conf"

    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    cudafetch.shell("ip link set lo up; ip address add 127.0.0.2/8 dev lo")
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
    cudafetch.spawn("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
    wait_until((folder / "munge.socket").exists)
    cudafetch.spawn("slurmctld", "-D")
    cudafetch.spawn("slurmd", "-D", "-N", "node1")
    wait_until(lambda: cudafetch.shell("sinfo -ho %t", expect=None).out == "idle\n")
    return no_network


def test_the_login_node_installs_for_the_nodes_and_a_job_uses_it(cudafetch, cluster):
    cudafetch.use_source(real.mirror(real.cuda("12.4", "nvcc"), real.cuda("13.0", "nvcc")))
    cudafetch.install(expect=2)  # the login node has no driver

    cudafetch.env["TEST_DRIVER_LOG"] = log = cudafetch.home.parent / "calls"
    cudafetch.spawn(RECIPES / "install-cuda.sh", cudafetch.prefix, "--only", "nvcc").wait()
    assert "launch cubin sm_80" in log.read_text()

    cluster.make_read_only(cudafetch.prefix)
    cluster.make_read_only(cudafetch.cache)
    job = ["sbatch", "--wait", "--output=job.log", RECIPES / "job.sh", cudafetch.prefix]
    program = ["sh", "-c", 'nvcc "$0" -o release && ./release', DATA / "release.cu"]
    log.unlink()
    cudafetch.spawn(*job, *program).wait()
    assert (cudafetch.home / "job.log").read_text().endswith("13.0 13000\n")
    assert "launch cubin sm_80" in log.read_text()

    # A node whose GPU computes wrongly ends the job before the program starts.
    cudafetch.spawn(*job, *program, env={"TEST_DRIVER_COMPUTE_WRONGLY": "cubin"}).wait(6)
    assert "13.0 13000" not in (cudafetch.home / "job.log").read_text()

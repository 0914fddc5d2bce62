"""Three epochs on ICEWS14, alone and under torchrun on loopback: python -m benchmarks.sharing"""

import os
import tempfile

from benchmarks.records import measure_command, store


def train_seconds(processes, threads, batch_size):
    os.environ.update(OMP_NUM_THREADS=str(threads), GLOO_SOCKET_IFNAME="lo")
    with tempfile.TemporaryDirectory() as folder:
        meeting = (
            f"--rdzv-backend c10d --rdzv-conf store_type=file --rdzv-endpoint {folder}/store --local-addr 127.0.0.1"
        )
        options = f"--dataset ICEWS14 --epochs 3 --set training_kwargs.batch_size={batch_size} --output run"
        command = f"torchrun {meeting} --nproc-per-node {processes} -m pykeen_nested train {options} --device cpu"
        return measure_command(command)["train_seconds"]


if __name__ == "__main__":
    layouts = [(1, 1), (1, 2), (2, 1)]
    seconds = {
        batch: {f"{n}x{threads}": train_seconds(n, threads, batch) for n, threads in layouts} for batch in (1000, 8000)
    }
    del os.environ["OMP_NUM_THREADS"]
    store("sharing", {"command": "python -m benchmarks.sharing", "seed": 0, "seconds": seconds})

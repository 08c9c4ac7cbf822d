"""Input past a limit is refused by a process that has too little memory to hold it."""

import gzip
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

resource = pytest.importorskip("resource")

MEMORY_CAP = 900_000_000


def huge(path):
    with path.open("wb") as file:
        file.truncate(2_000_000_000)


def packed(line, megabytes):
    """Gzip members may follow each other, so a bomb is one member many times."""
    member = gzip.compress(line * (1_000_000 // len(line)))
    return lambda path: path.write_bytes(gzip.compress(b"length,taper\n") + member * megabytes)


def wide(path):
    path.write_text(",".join(f"c{n}" for n in range(6000)) + "\n" + ",".join("1" * 6000))


def far_corner(path):
    book = Workbook()
    book.active.append(["length", "taper"])
    book.active.append([80, 30])
    book.active["GAA900000"] = 1
    book.save(path)


def long_parquet(path):
    part = pa.table({"length": np.full(1_000_000, 80.0)})
    with pq.ParquetWriter(path, part.schema) as writer:
        for _ in range(21):
            writer.write_table(part)


def refusal(*arguments, folder):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    command = [sys.executable, "-m", "windtwin", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr, done.stderr
    assert [path.name for path in folder.iterdir()] in (["big"], [])
    return done.stderr


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (huge, "1,000,000,000 bytes"),
        (packed(b"80," + b"0" * 996 + b"\n", 3000), "1,000,000,000 bytes"),
        (packed(b"80,30\n", 900), "20,000,000 rows"),
        (packed(b"1," * 2000 + b"\n", 900), "200,000,000 cells"),
        (wide, "5,000 columns"),
        (far_corner, "200,000,000 cells"),
        (long_parquet, "20,000,000 rows"),
    ],
)
def test_a_table_past_a_limit(tmp_path, write, message):
    write(tmp_path / "big")
    arguments = ("solve", "generator-mount", "--table", "big", "--out", "out.csv")
    assert f"big: holds more than {message}" in refusal(*arguments, folder=tmp_path)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run big", "over 1 MB"),
        ("train big --outputs a --name b", "1,000,000,000 bytes"),
        ("fit-material --uniaxial big", "1,000,000,000 bytes"),
        ("temperature train big --target a", "1,000,000,000 bytes"),
        ("run generator-mount --count 1000000000", "less than or equal to 20000"),
        ("sample generator-mount --count 1000000000 --out a.csv", "less than or equal to 20000"),
    ],
)
def test_every_command_has_the_limits(tmp_path, command, message):
    huge(tmp_path / "big")
    assert message in refusal(*command.split(), folder=tmp_path)

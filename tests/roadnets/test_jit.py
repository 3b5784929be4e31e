import os
import shutil
import subprocess
import sys
from pathlib import Path

import roadnets

PROJECT = "import roadnets; print(round(roadnets.Frame.at(0, 0).to_xy(0.001, 0)[0, 0]))"


def test_a_kernel_is_compiled_once_and_again_when_a_step_in_another_file_changes(tmp_path):
    package = tmp_path / "roadnets"
    shutil.copytree(Path(roadnets.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def says_it_compiles():
        environment = os.environ | {"MAPMATCH_CACHE": str(tmp_path / "cache")}
        run = subprocess.run(
            [sys.executable, "-c", PROJECT], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert run.stdout == "111\n", run.stderr
        return run.stderr.count("compiling")

    assert [says_it_compiles(), says_it_compiles()] == [1, 0]
    assert not list(package.rglob("*.nbi")), "nothing is written to the installed package"
    with (package / "routing.py").open("a") as source:
        source.write("# changed\n")
    assert says_it_compiles() == 1

"""Writes the API reference, with Doxygen from the public C++ headers and with pdoc from the Python docstrings."""

import argparse
import importlib.util
import os
import subprocess
from pathlib import Path

import pdoc
import pdoc.render

import vrecon

ROOT = Path(__file__).resolve().parents[1]

FRONT_PAGE = """<!doctype html>
<meta charset="utf-8">
<title>vrecon {version}</title>
<h1>vrecon {version}: API reference</h1>
<ul>
  <li><a href="cpp/index.html">C++</a></li>
  <li><a href="python/vrecon.html">Python</a></li>
</ul>
"""


def write_cpp_reference(out: Path) -> None:
    settings = {"VRECON_VERSION": vrecon.__version__, "VRECON_REFERENCE_FOLDER": str(out)}
    subprocess.run(["doxygen", "tools/Doxyfile"], cwd=ROOT, env=os.environ | settings, check=True)


def write_python_reference(out: Path) -> None:
    submodules = [name for name in ("distributed", "specular") if importlib.util.find_spec(f"vrecon.{name}")]
    # The package imports all its names from private modules, and pdoc shows such names only if __all__ lists them.
    names = {name for name in dir(vrecon) if not name.startswith("_")}
    vars(vrecon)["__all__"] = sorted(names.union(submodules))
    pdoc.render.configure(show_source=False, footer_text=f"vrecon {vrecon.__version__}")
    pdoc.pdoc("vrecon", output_directory=out / "python")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run docs", description=__doc__)
    parser.add_argument("-o", "--out", type=Path, default=ROOT / "out/reference", help="the folder to write to")
    out = parser.parse_args().out.absolute()
    out.mkdir(parents=True, exist_ok=True)
    write_cpp_reference(out)
    write_python_reference(out)
    (out / "index.html").write_text(FRONT_PAGE.format(version=vrecon.__version__))
    print(f"Open {out / 'index.html'} in a browser.")


if __name__ == "__main__":
    main()

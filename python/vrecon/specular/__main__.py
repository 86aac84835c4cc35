"""The command `python -m vrecon.specular prepare`."""

import argparse
import sys
import warnings
from pathlib import Path

from vrecon._results import Error

INTERRUPTED_STATUS = 130


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m vrecon.specular")
    about = "Finds the poses and the masks of the photos in CAPTURE/images, for vrecon-specular."
    command = parser.add_subparsers(dest="command", required=True).add_parser("prepare", help=about, description=about)
    command.add_argument("capture", type=Path, metavar="CAPTURE", help="a folder whose images/ holds the photos")
    command.add_argument(
        "--length-m", type=float, metavar="METRES", help="the greatest distance between two points of the object"
    )
    command.add_argument(
        "--box",
        nargs=5,
        metavar=("PHOTO", "LEFT", "TOP", "RIGHT", "BOTTOM"),
        help="the object's place in one photo, in pixels (default: it is what the photos aim at)",
    )
    command.add_argument(
        "--model",
        default="facebook/sam2.1-hiera-tiny",
        help="a SAM 2.1 on the Hugging Face hub, or a folder with one (default: %(default)s)",
    )
    command.add_argument("--threads", type=positive, metavar="N", help="(default: one for each core)")
    arguments = parser.parse_args()
    if arguments.box:
        name, *corners = arguments.box
        if not all(corner.isdecimal() for corner in corners):
            command.error(f"the box is {' '.join(corners)}; expected four whole numbers of pixels")
        arguments.box = name, tuple(map(int, corners))
    return arguments


def say(message: str) -> None:
    """Shows what is being done. On a terminal, each message replaces the last."""
    print(f"\033[K{message}\r" if sys.stderr.isatty() else f"{message}\n", end="", file=sys.stderr, flush=True)


def finish_line(message: str) -> None:
    print(f"\033[K{message}" if sys.stderr.isatty() else message, file=sys.stderr)


def main() -> int:
    arguments = parse_arguments()
    warnings.showwarning = lambda message, *_, **__: finish_line(f"warning: {message}")
    try:
        from vrecon.specular._prepare import Options, prepare

        options = Options(arguments.model, arguments.box, arguments.length_m, arguments.threads)
        sentences = prepare(arguments.capture, options, say)
    except ModuleNotFoundError as error:
        finish_line(f"error: {error.name} is not installed; it comes with vrecon's extra: pip install '.[prepare]'")
        return 1
    except (Error, OSError) as error:
        finish_line(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        finish_line("Interrupted. The same command goes on from what is done.")
        return INTERRUPTED_STATUS
    finish_line("Done.")
    print(*sentences, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())

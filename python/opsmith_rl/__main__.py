"""The command `opsmith-rl`."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from opsmith_rl import Client, OpsmithError, for_swift, for_trl, for_verl

ROW_FORMATS = {"trl": for_trl.row_of, "verl": for_verl.row_of, "swift": for_swift.row_of}


def main() -> None:
    parser = argparse.ArgumentParser(prog="opsmith-rl", description="Fits opsmith's rewards to a trainer.")
    commands = parser.add_subparsers(dest="command", required=True)
    prompts = commands.add_parser("prompts", help="write the daemon's prompts as JSON lines")
    prompts.add_argument("--format", required=True, choices=ROW_FORMATS)
    prompts.add_argument("--to", required=True, type=Path, metavar="FILE")
    prompts.add_argument("--language", default="ascendc", help="ascendc or triton")
    commands.add_parser("swift-plugin", help="print the path for ms-swift's --external_plugins")
    arguments = parser.parse_args()
    if arguments.command == "swift-plugin":
        print(for_swift.PLUGIN)
        return
    try:
        rows = [ROW_FORMATS[arguments.format](prompt) for prompt in Client(patience=10).prompts(arguments.language)]
        arguments.to.write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    except (OpsmithError, OSError) as error:
        sys.exit(f"opsmith-rl: {error}")
    print(f"Wrote {len(rows)} prompt{'' if len(rows) == 1 else 's'} to {arguments.to}")


if __name__ == "__main__":
    main()

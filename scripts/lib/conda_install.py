"""Installs pinned conda-forge packages with rattler. scripts/lib/install-tools fetches that, and runs this.

SET.txt gives the version of each tool. SET.PLATFORM.lock gives the build and the SHA-256 of every package, dependencies
included. On a platform with no lock file, downloads are checked against the channel's own hashes.
"""

import argparse
import asyncio
import os
import sys
from pathlib import Path

from rattler import RepoDataRecord, Subdir, VirtualPackage, install, solve
from rattler.exceptions import GatewayError, InstallerError, SolverError


class PinError(Exception):
    """The packages cannot be held to their hashes."""


def read_specs(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]


def exact_spec(record: RepoDataRecord) -> str:
    if record.sha256 is None:
        raise PinError(f"conda-forge gives no SHA-256 for {record.file_name}.")
    return f"{record.name.normalized} =={record.version} {record.build}[sha256={record.sha256.hex()}]"


async def resolve(specs: list[str]) -> list[RepoDataRecord]:
    return await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())


async def write_lock(tools: Path, lock: Path) -> None:
    specs = sorted(exact_spec(record) for record in await resolve(read_specs(tools)))
    header = f"# Generated from {tools.name} by scripts/lib/install-tools --lock."
    lock.write_text("\n".join([header, *specs]) + "\n", encoding="utf-8")


async def resolve_locked(tools: Path, lock: Path) -> list[RepoDataRecord]:
    locked = read_specs(lock)
    # With both, a version that was changed in one file alone is a conflict.
    records = await resolve(read_specs(tools) + locked)
    if unlocked := [record.file_name for record in records if exact_spec(record) not in locked]:
        raise PinError(f"{lock.name} lacks {', '.join(unlocked)}. Rewrite it with scripts/lib/install-tools --lock.")
    return records


async def run(tools: Path, prefix: Path, rewrites_lock: bool) -> None:
    lock = tools.with_suffix(f".{Subdir.current()}.lock")
    if rewrites_lock:
        await write_lock(tools, lock)
    if lock.exists():
        records = await resolve_locked(tools, lock)
    else:
        print(f"There is no {lock.name}, so only the tools' versions are pinned.", file=sys.stderr)
        records = await resolve(read_specs(tools))
    print(f"Installing {len(records)} packages from conda-forge into {prefix}", file=sys.stderr)
    await install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lock", action="store_true", help="first rewrite this platform's lock file")
    parser.add_argument("tools", type=Path, metavar="SET.txt")
    parser.add_argument("prefix", type=Path)
    args = parser.parse_args()
    try:
        asyncio.run(run(args.tools, args.prefix.resolve(), args.lock))
    except (GatewayError, InstallerError, PinError, SolverError) as error:
        print(f"Could not install the tools of {args.tools.name}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # rattler's threads cannot be stopped, and crash an interpreter that shuts down under them. So it does not.
    os._exit(main())

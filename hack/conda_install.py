"""Installs conda-forge packages into a folder, on a machine that has no conda client."""

import argparse
import asyncio
import os
from datetime import datetime, timezone
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, as_of: datetime, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
        exclude_newer=as_of.replace(tzinfo=timezone.utc),
        # The channel's oldest packages have no date.
        timestamp_policy="allow-missing",
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--as-of", type=datetime.fromisoformat, required=True, help="ignore later packages")
    parser.add_argument("prefix", type=Path)
    parser.add_argument("specs", nargs="+")
    args = parser.parse_args()
    asyncio.run(install(args.prefix, args.cache, args.as_of, args.specs))
    # rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()

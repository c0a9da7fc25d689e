"""Packs files into a one-layer image archive that Docker, containerd and skopeo load. Needs no daemon."""

import argparse
import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath

NON_ROOT_UID = 65532
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
TEXT_FILES = {
    "etc/passwd": f"root:x:0:0::/tmp:/bin/false\nnonroot:x:{NON_ROOT_UID}:{NON_ROOT_UID}::/tmp:/bin/false\n",
    "etc/group": f"root:x:0:\nnonroot:x:{NON_ROOT_UID}:\n",
    "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}
# glibc opens the first two by name at run time (before 2.34), and Python wheels link to the rest.
GLIBC_COMPANIONS = [
    "libnss_files.so.2",
    "libnss_dns.so.2",
    "libresolv.so.2",
    "libdl.so.2",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
]
BUILD_TIME_ONLY = re.compile(r"/(include|conda-meta|man|doc|sysroot)$|\.a$")


def system_libraries(program: Path) -> set[Path]:
    """The loader and the shared libraries that a program needs from this machine."""
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    needed = {Path(path) for path in re.findall(r"\s((?:/usr)?/lib\S*) \(0x", listing)}
    beside_libc = {path.with_name(name) for path in needed if path.name == "libc.so.6" for name in GLIBC_COMPANIONS}
    return needed | {path for path in beside_libc if path.exists()}


def normalised(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    if BUILD_TIME_ONLY.search(entry.name):
        return None
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = int(entry.mtime)
    entry.mode |= 0o555 if entry.mode & 0o100 else 0o444
    return entry


def add_text(archive: tarfile.TarFile, name: str, text: str) -> None:
    entry = tarfile.TarInfo(name)
    entry.size = len(text.encode())
    archive.addfile(entry, io.BytesIO(text.encode()))


def write_layer(path: Path, files: dict[PurePosixPath, Path]) -> None:
    folders = {str(parent).lstrip("/") for target in files for parent in target.parents} - {""}
    with tarfile.open(path, "w") as layer:
        for folder in sorted(folders | {"etc", "tmp"}):
            entry = tarfile.TarInfo(folder)
            entry.type = tarfile.DIRTYPE
            entry.mode = 0o1777 if folder == "tmp" else 0o755
            layer.addfile(entry)
        for name, text in TEXT_FILES.items():
            add_text(layer, name, text)
        for target, source in sorted(files.items()):
            layer.add(source.resolve(), str(target), filter=normalised)


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--name", action="append", required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--add", nargs=2, action="append", default=[], metavar=("SOURCE", "TARGET"))
    parser.add_argument("--libraries-of", type=Path, nargs="+", default=[], metavar="PROGRAM")
    parser.add_argument("--env", action="append", default=["PATH=/usr/local/bin:/bin"])
    parser.add_argument("--entrypoint", nargs="+")
    parser.add_argument("--non-root", action="store_true")
    args = parser.parse_args()

    files = {PurePosixPath(target): Path(source) for source, target in args.add}
    files |= {PurePosixPath(path): path for program in args.libraries_of for path in system_libraries(program)}
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.output.parent) as scratch:
        layer, packed = Path(scratch, "layer.tar"), Path(scratch, "image.tar")
        write_layer(layer, files)
        user = f"{NON_ROOT_UID}:{NON_ROOT_UID}" if args.non_root else ""
        config = {
            "architecture": ARCHITECTURES[platform.machine()],
            "os": "linux",
            "config": {
                "Env": list({entry.split("=")[0]: entry for entry in args.env}.values()),
                "Entrypoint": args.entrypoint,
                "User": user,
            },
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{sha256(layer)}"]},
        }
        manifest = [{"Config": "config.json", "RepoTags": args.name, "Layers": ["layer.tar"]}]
        with tarfile.open(packed, "w") as image:
            add_text(image, "config.json", json.dumps(config))
            add_text(image, "manifest.json", json.dumps(manifest))
            image.add(layer, "layer.tar", filter=normalised)
        packed.replace(args.output)


if __name__ == "__main__":
    main()

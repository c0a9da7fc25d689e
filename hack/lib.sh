# shellcheck shell=bash
# What the scripts in this folder share.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${TFJOB_CACHE:-$ROOT/.cache}
KUBERNETES_VERSION=${TFJOB_KUBERNETES_VERSION:-1.34.3}
export PATH=$CACHE/env/kubernetes-$KUBERNETES_VERSION/bin:$CACHE/bin:$PATH:/usr/sbin:/sbin

# The binary is linked statically, because launchers run it inside users' images. Naming the target keeps that setting
# away from procedural macros, which cannot be static.
TARGET=$(uname -m)-unknown-linux-gnu
BUILT=${CARGO_TARGET_DIR:-$ROOT/target}/$TARGET/release
export CARGO_BUILD_TARGET=$TARGET RUSTFLAGS="-C target-feature=+crt-static"

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# need COMMAND WHERE-TO-GET-IT
need() { command -v "$1" >/dev/null || die "$1 is not installed: $2"; }

# apt_install PACKAGE...
apt_install() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  say "Installing with apt-get: $*"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# await WHAT COMMAND...: repeats COMMAND until it succeeds, for at most two minutes.
await() {
  local what=$1 deadline=$((SECONDS + 120))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out waiting for $what"
    sleep 0.2
  done
}

# build_programs NAME...: naming the whole workspace gives the dependencies the same features in every build.
build_programs() {
  need cargo "install Rust with rustup"
  cargo build --release --locked --workspace --manifest-path "$ROOT/Cargo.toml" "${@/#/--bin=}" >&2
}

# Builds the programs that a release holds, and sets OPERATOR to the operator's.
build() {
  build_programs tfjob-operator tfjob-supervisor kubectl-train kubectl_complete-train
  export OPERATOR=$BUILT/tfjob-operator
}

# shellcheck shell=bash
# What the other scripts share: installing packages, and building.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# Downloaded tools, which are the same for every checkout.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/jitinject
# The release of clang, clang-tidy and clang-format. Others format and warn differently.
llvm=22

# A compiler cache, if one is used, then serves a checkout in any place.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

# step COMMAND... runs it, and says how long it took.
step() {
  local start=$SECONDS
  echo "== $*"
  "$@"
  echo "== $((SECONDS - start)) s: $*"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

is_offered() {
  [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

# first_that TEST 'A|B' prints the first of the names that passes the test.
first_that() {
  local name
  for name in ${2//|/ }; do
    "$1" "$name" && echo "$name" && return
  done
  return 1
}

# Installs those of the packages that are missing. Releases differ in their names for some, so each
# may be 'A|B', of which it takes the first that apt offers. Without apt, it can only list them.
need() {
  local package missing=() chosen=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt here. If the next step fails, install the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    first_that is_installed "$package" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  # One unreachable source of packages need not be the one that has ours.
  [[ ${apt_is_current:-} ]] || as_root apt-get update -qq >&2 || true
  apt_is_current=yes
  for package in "${missing[@]}"; do
    chosen+=("$(first_that is_offered "$package")") || { echo "apt does not offer $package" >&2 && return 1; }
  done
  echo "Installing: ${chosen[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${chosen[@]}" >/dev/null
}

need_libraries() {
  need g++ cmake ninja-build 'pkgconf|pkg-config' libelf-dev libdw-dev libtbb-dev libcli11-dev \
    libzstd-dev zlib1g-dev libfmt-dev libxxhash-dev nlohmann-json3-dev libiberty-dev libprotozero-dev \
    liblzma-dev libdeflate-dev libsimdjson-dev esbuild
  [[ -e ${JAVA_HOME:-}/include/jvmti.h ]] || need default-jdk-headless ||
    echo "Without a JDK's headers, the JVM's agent will be left out." >&2
}

need_perf() {
  need "linux-perf|linux-tools-$(uname -r)|linux-tools-generic"
}

sysprof_reader='libsysprof-capture-4-dev|libsysprof-4-dev'
catch2='libcatch2-dev|catch2'

# Debian has no micromamba. It is on conda-forge itself, from where PyPI's py-rattler can install it.
need_micromamba() {
  PATH=$PATH:$tools/micromamba/bin
  ! command -v micromamba >/dev/null || return 0
  need python3-venv ca-certificates
  /usr/bin/python3 -m venv "$tools/rattler" && "$tools/rattler/bin/pip" install -q py-rattler >&2 || return 1
  "$tools/rattler/bin/python" "$root/scripts/get_micromamba.py" "$tools/micromamba"
  command -v micromamba >/dev/null
}

# from_conda NAME PACKAGE... installs conda-forge's newest packages into $tools/NAME.
from_conda() {
  need_micromamba || { echo "Installing $1 needs micromamba, which could not be had." >&2 && return 1; }
  micromamba create -q -y -p "$tools/$1" --override-channels -c conda-forge "${@:2}" >&2
}

need_samply() {
  PATH=$PATH:$tools/samply/bin
  command -v samply >/dev/null || from_conda samply samply
}

# A CPython that writes jitdumps, and was built without frame pointers.
need_python_with_jitdumps() {
  PATH=$PATH:$tools/python/bin
  [[ -x $tools/python/bin/python3.14 ]] || from_conda python python=3.14
}

# Releases that `record` must treat differently from the system's. They are not put on PATH.
need_other_releases() {
  local release
  for release in jdk8:openjdk=8 python3.12:python=3.12 newest-node:nodejs ruby:ruby; do
    [[ -d $tools/${release%:*}/bin ]] || from_conda "${release%:*}" "${release#*:}" || return 1
  done
}

# For WebAssembly alone, which needs none of the C compilers that the package would bring.
need_rust() {
  [[ -x $tools/rust/bin/rustc ]] || from_conda rust --no-deps rust=1.94 rust-std-wasm32-unknown-unknown=1.94
}

need_python_with_wasmtime() {
  PATH=$PATH:$tools/wasmtime
  ! command -v python-with-wasmtime >/dev/null || return 0
  need python3-venv
  /usr/bin/python3 -m venv "$tools/wasmtime" && "$tools/wasmtime/bin/pip" install -q wasmtime || return 1
  printf '#!/bin/sh\nexec %q "$@"\n' "$tools/wasmtime/bin/python" >"$tools/wasmtime/python-with-wasmtime"
  chmod +x "$tools/wasmtime/python-with-wasmtime"
}

need_test_tools() {
  need_perf
  need "$catch2" python3 python3-pytest python3-pytest-xdist nodejs zstd xz-utils binutils elfutils \
    llvm gdb strace time zsh man-db libc6-dev binutils-aarch64-linux-gnu binutils-x86-64-linux-gnu \
    clang lld dwz musl-tools cmark-gfm git
  command -v ld.gold >/dev/null || need binutils-gold # Debian 12 has it in binutils.
  local judge
  for judge in golang-go chromium default-jdk-headless "$sysprof_reader" node-typescript rollup terser; do
    need "$judge" || echo "The tests that need $judge will be skipped." >&2
  done
  need_samply || echo "The tests that need samply will be skipped." >&2
  need_python_with_jitdumps || echo "The tests that need python3.14 will be skipped." >&2
  need_other_releases || echo "The tests that need other releases of runtimes will be skipped." >&2
  need_rust || echo "The tests that need Rust will be skipped." >&2
  need_python_with_wasmtime || echo "The tests that need wasmtime will be skipped." >&2
}

need_linters() {
  need "clang-format-$llvm" "clang-tidy-$llvm" "$catch2" eslint git "$sysprof_reader" python3-venv shellcheck
}

debian_architecture() {
  case $1 in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) echo "There is no package for $1." >&2 && return 1 ;;
  esac
}

debian_mirror() {
  # shellcheck disable=SC2016  # apt expands it
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$' ||
    { echo "This needs a Debian mirror among apt's sources." >&2 && return 1; }
}

# private_apt FOLDER deb|deb-src SUITE ARCHITECTURE sets $apt to an apt-get that knows only that part
# of Debian, and keeps its lists and downloads in FOLDER. It changes nothing in the system.
private_apt() {
  local folder=$1 mirror
  mirror=$(debian_mirror)
  mkdir -p "$folder"/{lists,debs}/partial
  echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $3 main" >"$folder/sources.list"
  apt=(apt-get -qq -oDir::Etc::SourceList="$folder/sources.list" -oDir::Etc::SourceParts=/nonexistent
    -oDir::State::Lists="$folder/lists" -oDir::State::status=/dev/null -oDir::Cache="$folder"
    -oDir::Cache::archives="$folder/debs" -oDebug::NoLocking=1 -oAPT::Sandbox::User="$(id -un)"
    -oAPT::Architecture="$4" -oAPT::Architectures::="$4" -oAcquire::Languages=none)
  "${apt[@]}" update >&2
}

# unpack_program FOLDER PACKAGE PROGRAM WRAPPER unpacks a package of the last private_apt, with all
# that it needs, and writes a script that runs one of its programs with those libraries.
unpack_program() {
  local deb libs loader
  "${apt[@]}" install -y --download-only --no-install-recommends "$2" >&2
  for deb in "$1.apt"/debs/*.deb; do dpkg -x "$deb" "$1"; done
  rm -rf "$1.apt"
  libs=$1/usr/lib/$(uname -m)-linux-gnu
  loader=$(find "$libs" -maxdepth 1 -name 'ld-linux*' | head -n 1)
  printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' "$loader" "$libs" "$1$3" >"$4"
  chmod +x "$4"
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
  local folder=$root/$1 target=$2
  shift 2
  cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "$@" >/dev/null
  cmake --build "$folder" --parallel "$(nproc)" --target "$target" >&2
}

# The program alone, which needs no test framework.
build_program() {
  local options=()
  [[ -e $root/build/CMakeCache.txt ]] || options=(-DBUILD_TESTING=OFF)
  build build jitinject "${options[@]}"
}

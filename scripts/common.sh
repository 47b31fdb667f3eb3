# shellcheck shell=bash
# What the other scripts share: installing packages, and building.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# The release of clang, clang-tidy and clang-format. Others format and warn differently.
# shellcheck disable=SC2034
llvm=22

# Installs those of the Debian packages that are missing. Without apt, it can only list them.
need() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt here. If the next step fails, install the equivalents of: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

need_libraries() {
  need g++ cmake ninja-build pkg-config libelf-dev libdw-dev libtbb-dev libcli11-dev libzstd-dev \
    zlib1g-dev libfmt-dev libxxhash-dev nlohmann-json3-dev libiberty-dev libprotozero-dev
}

need_test_tools() {
  need catch2 python3 python3-pytest python3-pytest-xdist linux-perf nodejs zstd xz-utils binutils \
    elfutils llvm gdb strace time zsh man-db libc6-dev binutils-aarch64-linux-gnu binutils-x86-64-linux-gnu \
    golang-go chromium libsysprof-4-dev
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

# Shared by the scripts. Sourcing it moves to the checkout's root and puts the pinned Bun's place first on PATH.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

BUN_VERSION=1.5.0
BUN=$PWD/.tools/bin/bun
HOST_ARCHITECTURE=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
export PATH=$PWD/.tools/bin:$PATH

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$output"$'\n'"This failed: $*"
}

# Takes COMMAND:PACKAGE pairs. Installs the packages whose commands are missing if it may, or else says how.
need_packages() {
  local pair missing=() as_root=()
  for pair in "$@"; do
    PATH=$PATH:/usr/sbin:/sbin command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
  done
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null || fail "Install these packages, then try again: ${missing[*]}"
  if ((EUID != 0)); then
    sudo -n true 2>/dev/null ||
      fail "Run this, then try again:"$'\n'"  sudo sh -c 'apt-get update && apt-get install -y ${missing[*]}'"
    as_root=(sudo -n)
  fi
  say "Installing ${missing[*]}"
  # One broken source fails the update, though the others may have all that we need.
  "${as_root[@]}" apt-get update -qq || true
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
}

# The name that compilers and emulators have for x64 or arm64.
machine_of() { sed 's/x64/x86_64/; s/arm64/aarch64/' <<<"$1"; }

# npm_install FOLDER PACKAGE [FLAG...]
npm_install() {
  command -v npm >/dev/null || fail "npm is needed to get $2. Install Node and npm, then try again."
  say "Installing $2 into $1/"
  # When npm itself runs the build, its --global and --dry-run come along in the environment.
  quietly npm install --prefix "$1" --global=false --dry-run=false --ignore-scripts --include=optional --no-audit \
    --no-fund --save-exact "${@:2}"
}

need_bun() {
  [[ $("$BUN" --version 2>/dev/null) != "$BUN_VERSION" ]] || return 0
  mkdir -p .tools/bin
  # The program is in a package for each platform. Linking to it does all that the install script would.
  npm_install .tools "bun@$BUN_VERSION"
  ln -sf "../node_modules/@oven/bun-linux-$(uname -m | sed s/x86_64/x64/)/bin/bun" "$BUN"
  quietly "$BUN" --version
}

# foreign_bun MACHINE: gets the pinned Bun for another processor, and prints its path.
foreign_bun() {
  local folder=.tools/$1-$BUN_VERSION package=@oven/bun-linux-${1/x86_64/x64}
  # Without --force, npm refuses a package for another processor.
  [[ -x $folder/node_modules/$package/bin/bun ]] || npm_install "$folder" "$package@$BUN_VERSION" --force
  echo "$PWD/$folder/node_modules/$package/bin/bun"
}

# Gets all that a build needs. From here on, other builds of this checkout wait until this script ends.
prepare() {
  [[ $(uname -s) == Linux ]] || fail "saltbox builds only on Linux."
  need_packages g++:g++ make:make cmake:cmake
  mkdir -p build
  exec 9>build/lock
  flock 9
  need_bun
  quietly "$BUN" install --frozen-lockfile --ignore-scripts
}

# Runs a package's command under Bun, since the system's Node may be too old for it.
tool() { "$BUN" --bun "node_modules/.bin/$1" "${@:2}"; }

# refresh TARGET MAKER SOURCE...: unless TARGET is newer than every source, has MAKER write a file to replace it.
# The replacement is a rename, because the old one may be running. It needs the lock that `prepare` takes.
refresh() {
  local target=$1 maker=$2 draft=build/draft/${1##*/}
  [[ ! -e $target || -n $(find "${@:3}" scripts/{build,lib.sh} -newer "$target" -print -quit) ]] || return 0
  say "Building $target"
  rm -rf build/draft
  mkdir -p build/draft "${target%/*}"
  touch build/draft/.started
  "$maker" "$draft"
  # Dated from the start, so that a source edited meanwhile still counts as newer.
  touch -r build/draft/.started "$draft"
  mv -f "$draft" "$target"
}

# compile_addon FOLDER OUTPUT [FLAG...]
compile_addon() {
  quietly tool cmake-js rebuild --directory native --out "$1" "${@:3}"
  cp "$1/Release/saltbox.node" "$2"
}

# shellcheck shell=bash
# Sourced by the other scripts: installs tools into .tools/, and leaves the shell in the repository's root.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
tools=$PWD/.tools

# install_once NAME INSTALLER runs `INSTALLER FOLDER` unless .tools/NAME exists. Each caller installs into a folder of
# its own, and the first to finish links to it, so neither a concurrent nor an interrupted run can leave half a tool.
install_once() {
  local link=$tools/$1 folder
  [[ -e $link ]] && return
  echo "Installing $1 into .tools/" >&2
  mkdir -p "$tools"
  folder=$(mktemp -d "$link.XXXXXX")
  if ! "$2" "$folder/tool" >&2; then
    rm -rf "$folder"
    return 1
  fi
  ln -sn "${folder##*/}/tool" "$link" 2>/dev/null || rm -rf "$folder"
}

# from_conda FOLDER PACKAGE installs a conda-forge package with the first package manager that can.
from_conda() {
  local manager
  for manager in micromamba mamba conda; do
    command -v "$manager" >/dev/null || continue
    "$manager" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2" && return
    rm -rf "$1"
  done
  return 1
}

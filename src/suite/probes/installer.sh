#!/bin/sh
# Stands on PATH for a package manager while a copy of the project is tested. The copy's packages are
# links to the project's, so a recipe that installs before it tests would change or remove those.
name=${0##*/}
probe=${0%/installers/*}

is_in_copy() {
  case $(pwd -P)/ in "$(cat "$probe/copy")"/*) return 0 ;; esac
  return 1
}

words=
for word; do
  case $word in -*) ;; *) words="$words $word" ;; esac
done
case "$name$words " in
  "uv sync "* | "uv venv "* | "uv pip install "* | "uv pip sync "* | "uv pip uninstall "* | \
    "poetry install "* | "poetry sync "* | "pdm install "* | "pdm sync "* | "pipenv install "* | "pipenv sync "* | \
    "npm ci "* | "npm install "* | "npm i "* | "pnpm install "* | "pnpm i "* | \
    "yarn install "* | "bun install "*)
    is_in_copy && exit 0
    ;;
  "yarn ")
    case $1 in -v | --version) ;; *) is_in_copy && exit 0 ;; esac
    ;;
esac

IFS=:
set -f
for folder in $PATH; do
  case $folder in */agnt-probe-*) continue ;; esac
  if [ -f "$folder/$name" ] && [ -x "$folder/$name" ]; then exec "$folder/$name" "$@"; fi
done
echo "$name: not found" >&2
exit 127

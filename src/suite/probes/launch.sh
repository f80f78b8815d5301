#!/bin/sh
# Stands on PATH for the program of its name. A script may have replaced the variable by which an
# interpreter loads the probe, and Cargo takes no options from the environment.
name=${0##*/}
probe=${0%/bin/*}
program=$(
  IFS=:
  set -f
  for folder in $PATH; do
    case $folder in */agnt-probe-*) continue ;; esac
    if [ -f "$folder/$name" ] && [ -x "$folder/$name" ]; then printf '%s' "$folder/$name" && break; fi
  done
)

# Cargo builds every test program unless it is told which. Prints nothing where that is not certain.
cargo_targets() {
  for word; do
    case $word in --) break ;; test | -q | --quiet | --locked | --offline | --workspace | --all | --all-features | --no-fail-fast) ;; *) return ;; esac
  done
  grep -qE '^(auto(tests|bins|lib)|\[\[(test|bin)|\[lib|default-members)' Cargo.toml && return
  targets=
  for path in $(cat "$probe/paths"); do
    [ -f "$path" ] || return
    case $path in
      tests/*/*) return ;;
      tests/*.rs) path=${path#tests/} && targets="$targets --test ${path%.rs}" ;;
      src/*.rs) [ -f src/lib.rs ] && sources='--lib --bins' || sources=--bins ;;
      *) return ;;
    esac
  done
  echo "$sources$targets"
}

case $name in
  node)
    case $NODE_OPTIONS in *"$probe"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS --require \"$probe/preload.cjs\"" ;; esac
    ;;
  python*)
    case $PYTHONPATH in *"$probe"*) ;; *) export PYTHONPATH="$probe${PYTHONPATH:+:$PYTHONPATH}" ;; esac
    ;;
  cargo)
    # Some build scripts run again whenever PATH differs.
    PATH=${PATH#"$probe/bin:"}
    PATH=${PATH#"$probe/installers:"}
    verb= has_dashes=
    for word; do
      case $word in -* | +*) ;; *) verb=${verb:-$word} ;; esac
    done
    [ "$verb" = test ] || exec "$program" "$@"
    functions=$(cat "$probe/functions")
    options=${functions:+--no-fail-fast $(sources= && cargo_targets "$@")}
    for word; do
      shift
      case $word in
        -q | --quiet) ;;
        --no-fail-fast) [ -n "$functions" ] || set -- "$@" "$word" ;;
        --) set -- "$@" $options -- && has_dashes=1 ;;
        *) set -- "$@" "$word" ;;
      esac
    done
    [ -z "$functions" ] || [ -n "$has_dashes" ] || set -- "$@" $options --
    # shellcheck disable=SC2086 # Each name is one word.
    exec "$program" "$@" $functions
    ;;
esac
exec "$program" "$@"

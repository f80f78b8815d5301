#!/bin/sh
# Stands on PATH for the program of its name. A script may have replaced the variable by which an
# interpreter loads the probe, Cargo takes no options from the environment, and a command line outweighs
# those that Go takes from it.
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

verbs() {
  for word; do
    case $word in -* | +*) ;; *) printf '%s ' "$word" ;; esac
  done
}

cargo_test() {
  functions=$(cat "$probe/functions")
  options="--no-fail-fast ${functions:+$(sources= && cargo_targets "$@")}"
  has_dashes=
  for word; do
    shift
    case $has_dashes$word in
      -q | --quiet | --no-fail-fast | 1-q | 1--quiet) ;;
      --) set -- "$@" $options -- && has_dashes=1 ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  [ -n "$has_dashes" ] || set -- "$@" $options ${functions:+--}
  # shellcheck disable=SC2086 # Each name is one word.
  exec "$program" "$@" $functions
}

cargo_nextest() {
  case " $* " in *" --no-run "*) return ;; esac
  previous= option=--no-fail-fast
  for word; do
    shift
    case $previous:$word in
      --max-fail:* | *:--max-fail | *:--max-fail=* | *:--fail-fast | *:--ff | *:--no-fail-fast | *:--nff) ;;
      *:--) set -- "$@" $option -- && option= ;;
      *) set -- "$@" "$word" ;;
    esac
    previous=$word
  done
  exec "$program" "$@" $option
}

mix_test() {
  export AGNT_IN_TEST=1
  previous=
  for word; do
    shift
    case $previous:$word in --max-failures:* | *:--max-failures | *:--max-failures=*) ;; *) set -- "$@" "$word" ;; esac
    previous=$word
  done
  # Formatters on the command line replace the configured ones, whose report the check may be reading.
  grep -qs formatters test/test_helper.exs apps/*/test/test_helper.exs config/*.exs && exec "$program" "$@"
  case $* in *--formatter*) ;; *) set -- "$@" --formatter ExUnit.CLIFormatter ;; esac
  exec "$program" -r "$probe/probe.exs" "$@" --formatter AgntProbe
}

case $name in
  node)
    case $NODE_OPTIONS in *"$probe"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS --require \"$probe/preload.cjs\"" ;; esac
    case " $* " in
      *" --test-name-pattern"*) ;;
      *" --test "*) [ ! -s "$probe/titles" ] || set -- "--test-name-pattern=$(cat "$probe/titles")" "$@" ;;
    esac
    ;;
  python*)
    case $PYTHONPATH in *"$probe"*) ;; *) export PYTHONPATH="$probe${PYTHONPATH:+:$PYTHONPATH}" ;; esac
    ;;
  cargo)
    # Some build scripts run again whenever PATH differs.
    PATH=${PATH#"$probe/bin:"}
    PATH=${PATH#"$probe/installers:"}
    case $(verbs "$@") in
      "test "* | "t "*) cargo_test "$@" ;;
      "nextest run "* | "nextest r "*) cargo_nextest "$@" ;;
    esac
    ;;
  ctest)
    for word; do
      shift
      [ "$word" = --stop-on-failure ] || set -- "$@" "$word"
    done
    ;;
  dotnet)
    # MSBuild takes its properties from the environment. Whatever else the run is to write must stay where it was.
    case " $* " in
      *" --logger"* | *" -l"* | *" --collect"* | *" --results-directory"* | *" --settings"* | *" -s"*) ;;
      " test "*) [ -n "$VSTestLogger$VSTestResultsDirectory" ] || export VSTestLogger=trx VSTestResultsDirectory="$probe" ;;
    esac
    ;;
  elixir)
    [ "${1##*/} $2" = "mix test" ] && [ -z "$AGNT_IN_TEST" ] && mix_test "$@"
    ;;
  go)
    if [ "$1" = test ]; then
      for word; do
        shift
        case $word in -failfast | --failfast | -failfast=* | -test.failfast) ;; *) set -- "$@" "$word" ;; esac
      done
    fi
    ;;
esac
exec "$program" "$@"

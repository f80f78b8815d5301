#!/bin/sh
# Claude Code reports a plugin as installed even if npm is absent, or has refused the download for its hash.
# The other hooks have no shell to find that out with, so this one does.

root=${0%/*}/..
binary=$root/node_modules/.bin/agnt

# `claude -p` shows no `systemMessage`, so the model is told too.
warn() {
  message="agnt: NOTHING IS ENFORCED OR VERIFIED. $1"
  printf '{"systemMessage": "%s", "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "%s"}}\n' \
    "$message" "Pass this on to the user, and do not act on it yourself. $message"
  exit 0
}

# A plugin's own bin/agnt leads back to the missing file.
link_the_one_on_path() {
  found=$(command -v agnt) && [ ! -e "${found%/*}/../hooks/start.sh" ] || return
  case $found in
    /*) mkdir -p "${binary%/*}" && ln -sf "$found" "$binary" ;;
    *) false ;;
  esac
}

[ "$OS" != Windows_NT ] || warn "This build of the plugin does not run on Windows. Its README says what to install."
[ -x "$binary" ] || link_the_one_on_path ||
  warn "The plugin has no binary: npm was not on PATH, the download failed or had the wrong hash, or there is none for this platform. With npm on PATH, run: claude plugin uninstall agnt && claude plugin install agnt@agnt. Or put agnt on PATH and start a new session."
exec "$binary" hook

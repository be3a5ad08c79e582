#!/bin/sh
# The reference page says what the option tables say.
set -eu
page=$(dirname "$0")/../docs/options.md
if ! "${KRAIT_BUILD:-.}/docs/list_options" | diff "$page" -; then
    echo "docs/options.md is out of date: run 'make options-page'" >&2
    exit 1
fi

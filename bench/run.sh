#!/bin/sh
# Runs each benchmark named on its default problems, and fails if any of them does.
set -u
skipped=77
status=0
for benchmark; do
    printf '\n== %s\n' "$benchmark"
    "$benchmark"
    case $? in 0 | "$skipped") ;; *) status=1 ;; esac
done
exit $status

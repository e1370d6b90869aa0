#!/bin/sh
# Tries cudafetch on this machine's GPUs, with no network. It needs g++ and Python 3.6 or later.
#
#   sh run.sh [REPORT]      the report's default is gpu-kit-report.txt
case $0 in */*) kit=${0%/*} ;; *) kit=. ;; esac
exec python3 "$kit/steps.py" "$@"

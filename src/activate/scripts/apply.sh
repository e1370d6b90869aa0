#!/bin/sh
# Written by cudafetch. The activation scripts, Jupyter kernels and modulefiles all come here.
# There is no engine in a prefix for another kind of processor, and it cannot run on a noexec mount.
[ ! -x "${0%/*}/engine" ] || exec "${0%/*}/engine" "$@"
exec /bin/sh "${0%/*}/static.sh" "$@"

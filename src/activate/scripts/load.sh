# shellcheck shell=sh disable=SC2043,SC2050,SC2296,SC3028
# Written by cudafetch. Source it from bash, dash, zsh or any other POSIX shell.
# bash and zsh can tell where this file lies, and so follow a prefix that has moved.
# The exec saves bash a fork. An interactive zsh 5.8 would run a comment inside the $(...).
eval "$(
    _cudafetch=${BASH_SOURCE-}
    [ -z "${ZSH_VERSION-}" ] || eval '_cudafetch=${(%):-%x}'
    case $_cudafetch in */*) ;; *) _cudafetch=./$_cudafetch ;; esac
    _cudafetch=${_cudafetch%/*}/@APPLY@
    [ -f "$_cudafetch" ] || _cudafetch=@ROOT@/activation/apply.sh
    [ -f "$_cudafetch" ] || [ @VERB@ != deactivate ] ||
        _cudafetch=${CUDAFETCH_ACTIVE-}/activation/apply.sh
    for _cudafetch_name in @VARIABLES@; do
        eval "[ -z \"\${$_cudafetch_name+set}\" ] || export $_cudafetch_name"
    done
    if [ -f "$_cudafetch" ]; then
        exec /bin/sh "$_cudafetch" @VERB@ sh
    else
        printf 'cudafetch: %s has moved; repeat the install in its new place\n' @ROOT@ >&2
    fi
)"

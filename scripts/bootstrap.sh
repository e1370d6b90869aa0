#!/bin/sh
# Gives a CI job a CUDA toolkit: gets cudafetch, installs, and prints what activates it.
#
#   eval "$(sh bootstrap.sh 12.4 --with cufft)"    the arguments are those of `cudafetch install`
#   eval "$(sh bootstrap.sh 12.4 --build-only)"    for a job that compiles and never runs
#   sh bootstrap.sh --tool-only                    only gets cudafetch, and prints its path
#
# cudafetch comes from the first of these that there is:
#
#   CUDAFETCH_RELEASE   a URL or folder with the files of `make dist`. CUDAFETCH_RELEASE_SHA256
#                       pins its tarball; without that, the SHA256SUMS beside it is believed
#   PATH
#   the checkout that this script is in, which is then compiled
#
# Downloads and builds go in CUDAFETCH_TOOLS, by default ~/.cache/cudafetch-tools.
set -eu

tools=${CUDAFETCH_TOOLS:-${XDG_CACHE_HOME:-${HOME:-$PWD}/.cache}/cudafetch-tools}
case $tools in /*) ;; *) tools=$PWD/$tools ;; esac
scratch=

fail() { printf 'bootstrap: %s\n' "$*" >&2 && exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }
quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

# eval sees only what was printed, so a failure prints a command that fails alike.
finish() {
    status=$?
    [ -z "$scratch" ] || rm -rf "$scratch"
    [ "$status" = 0 ] || echo "(exit $status)"
}

fetch() {
    from=${CUDAFETCH_RELEASE%/}/$1
    case $from in
    http://* | https://*)
        if has curl; then
            curl --fail --silent --show-error --location --retry 3 --output "$scratch/$1" "$from"
        elif has wget; then
            wget -q -O "$scratch/$1" "$from"
        else
            fail "downloading cudafetch needs curl or wget"
        fi
        ;;
    *) cp -- "${from#file://}" "$scratch/$1" ;;
    esac || fail "cannot get $1 from CUDAFETCH_RELEASE"
}

use_release() {
    tarball=cudafetch-linux-$(uname -m).tar.gz
    mkdir -p "$tools"
    scratch=$(mktemp -d "$tools/download.XXXXXX")
    wanted=$(printf %s "${CUDAFETCH_RELEASE_SHA256:-}" | tr A-F a-f)
    if [ -z "$wanted" ]; then
        fetch SHA256SUMS
        wanted=$(sed -n "s/^\([0-9a-f]*\) [ *]$tarball\$/\1/p" "$scratch/SHA256SUMS")
        [ -n "$wanted" ] || fail "the release has no $tarball"
    fi
    tool=$tools/release-$wanted/bin/cudafetch
    [ ! -x "$tool" ] || return 0

    fetch "$tarball"
    found=$(sha256sum <"$scratch/$tarball" | cut -d ' ' -f 1)
    [ "$found" = "$wanted" ] || fail "$tarball has the SHA-256 $found, not $wanted"
    mkdir "$scratch/tree"
    tar -xzf "$scratch/$tarball" -C "$scratch/tree" --strip-components=1
    mv -T "$scratch/tree" "$tools/release-$wanted" 2>/dev/null || [ -x "$tool" ] ||
        fail "cannot write $tools/release-$wanted; remove it and try again"
}

use_checkout() {
    checkout=$(cd "$(dirname "$0")/.." && pwd)
    [ -f "$checkout/src/util/program.h" ] ||
        fail "there is no cudafetch on PATH; set CUDAFETCH_RELEASE to where its downloads are"
    folder=$tools/checkout-$(printf %s "$checkout" | cksum | cut -d ' ' -f 1)
    "$checkout/scripts/setup.sh" build -- \
        make -s -C "$checkout" -j"$(nproc)" install DESTDIR= PREFIX="$folder" >&2
    tool=$folder/bin/cudafetch
}

trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

if [ -n "${CUDAFETCH_RELEASE:-}" ]; then
    use_release
elif has cudafetch; then
    tool=$(command -v cudafetch)
else
    use_checkout
fi
if [ "${1:-}" = --tool-only ]; then
    printf '%s\n' "$tool"
    exit
fi

"$tool" install "$@" >&2
prefix=$("$tool" install --dry-run --offline --json "$@" 2>/dev/null |
    sed -n '/^  "prefix": "/ { s///; s/",\{0,1\}$//; s/\\\(.\)/\1/g; p; }')
[ -f "$prefix/activate.sh" ] || fail "nothing was installed"

# shellcheck disable=SC2016 # PATH is the caller's.
has cudafetch || printf 'export PATH=%s:"$PATH"\n' "$(quoted "${tool%/*}")"
printf '. %s\n' "$(quoted "$prefix/activate.sh")"

#!/bin/sh
# Builds what runs on any Linux with glibc 2.28, with conda-forge's compiler and libraries.
#
#   scripts/dist/linux.sh tree    build/portable/tree: the program, its libraries and their licences
#   scripts/dist/linux.sh all     that, and in dist/ its tarball, a wheel, an sdist, what
#                                 `make dist-windows` makes, and SHA256SUMS
#
# It needs make and micromamba. CUDAFETCH_TOOLS is the folder for micromamba's packages.
set -eu
cd "$(dirname "$0")/../.."
umask 022

glibc=2.28
machine=$(uname -m)
subdir=linux-$(echo "$machine" | sed 's/^x86_64$/64/')
tools=${CUDAFETCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/cudafetch-tools}
toolchain=$tools/dist-$(cksum <scripts/dist/requirements.txt | cut -d ' ' -f 1)
build=build/portable
tree=$build/tree

fail() { printf 'dist: %s\n' "$*" >&2 && exit 1; }

make_toolchain() {
    command -v micromamba >/dev/null || fail "this needs micromamba, to fetch the compiler"
    echo "dist: installing the compiler and the libraries into $toolchain" >&2
    rm -rf "$toolchain"
    micromamba create --yes --quiet --root-prefix "$tools/micromamba" --prefix "$toolchain" \
        --override-channels --channel conda-forge --file scripts/dist/requirements.txt \
        "gcc_impl_$subdir" "sysroot_$subdir=$glibc"
    touch "$toolchain/complete"
}

make_tree() {
    triplet=$machine-conda-linux-gnu
    # libarchive's shared library needs libxml2, ICU and LZO for formats that we never read.
    libs='-l:libarchive.a -lcurl -lcrypto -ljansson -llzma -lzstd -lisal -lyaml -lbz2 -lz -ldl'
    rm -rf "$tree"
    [ "$(cat "$build/toolchain" 2>/dev/null)" = "$toolchain" ] || rm -rf "$build"
    mkdir -p "$build"
    echo "$toolchain" >"$build/toolchain"
    # conda's own specs give every link a run path to the toolchain. Even once that is replaced, its
    # length would show in the program, which must be the same wherever it is built.
    env -u LIBRARY_PATH -u CPATH -u C_INCLUDE_PATH -u MAKEFLAGS \
        make --no-print-directory -s -j"${JOBS:-$(nproc)}" install \
        BUILD="$build" DESTDIR="$tree" PREFIX= CC="$triplet-gcc -specs=builtin.specs" \
        AR="$triplet-ar" EMULATOR="env LD_LIBRARY_PATH=$toolchain/lib" \
        PKG_CONFIG=true CPPFLAGS="-isystem $toolchain/include" LIBS="$libs" \
        CFLAGS='-O2 -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fPIE' \
        LDFLAGS="-pie -s -Wl,-z,relro,-z,now,--as-needed -L$toolchain/lib -Wl,-rpath-link,$toolchain/lib"
    python scripts/dist/bundle.py --conda "$toolchain" --glibc "$glibc" --tools "$triplet-" \
        "$tree" --static libarchive "sysroot_$subdir" # the activation engine has glibc linked in
}

make_windows_downloads() {
    PATH=${PATH#"$toolchain/bin:"} # the machine's own tools build for Windows
    if [ "$machine" = x86_64 ] && grep -qsx VERSION_CODENAME=bookworm /etc/os-release &&
        scripts/setup.sh wine && command -v x86_64-w64-mingw32-gcc >/dev/null; then
        env -u MAKEFLAGS make --no-print-directory -s dist-windows
    else
        echo "dist: Windows is left out; it needs Debian 12 on x86-64, and MinGW-w64" >&2
    fi
}

make_downloads() {
    version=$(hatchling version)
    SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
    export SOURCE_DATE_EPOCH
    rm -rf dist
    mkdir dist
    # The name has no version, so that the newest release can have one address.
    tar --create --gzip --file "dist/cudafetch-linux-$machine.tar.gz" --directory "$tree" \
        --transform "s,^,cudafetch-$version/," --sort=name --mtime "@$SOURCE_DATE_EPOCH" \
        --owner=0 --group=0 --numeric-owner --mode=a-st,u+w,go-w,a+rX bin lib share
    CUDAFETCH_WHEEL_TREE=$tree CUDAFETCH_WHEEL_PLATFORM=manylinux_$(echo $glibc | tr . _)_$machine \
        hatchling build >/dev/null
    cp scripts/bootstrap.sh dist/
    make_windows_downloads
    (cd dist && sha256sum bootstrap.* cudafetch-* | tee SHA256SUMS)
}

case ${1:-} in tree | all) ;; *) fail "usage: scripts/dist/linux.sh tree|all" ;; esac
mkdir -p "$tools"
(
    flock 9
    [ -e "$toolchain/complete" ] || make_toolchain
) 9>"$tools/dist.lock"
PATH=$toolchain/bin:$PATH
make_tree
[ "$1" = tree ] || make_downloads

#!/bin/sh
# Checks that src/ needs nothing of POSIX, outside os/posix/ and the ELF code in binary/.
#
#   WINDOWS_CC=COMPILER scripts/check_portable.sh WORK_FOLDER CC [FLAGS...]
#
# CC and FLAGS are the native build's, and only serve to find the libraries' headers.
set -eu

iso_headers='assert ctype float inttypes limits math stdalign stdarg stdatomic stdbool stddef
    stdint stdio stdlib string time'
# Each is a header, a folder of them, or both.
library_headers='archive archive_entry curl isa-l jansson jansson_config lzma openssl zstd
    zstd_errors'

portable() { find src -name "$1" ! -path 'src/os/posix/*' ! -path 'src/binary/*'; }

include=$1/include
shift

# The native include folders also hold the C library's headers, so take only the libraries' own.
rm -rf "$include"
mkdir -p "$include"
"$@" -E -v -xc /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*\)$|\1|p' | tac | while read -r folder; do
    for name in $library_headers; do
        for path in "$folder/$name" "$folder/$name.h"; do
            [ ! -e "$path" ] || cp -RLf "$path" "$include"
        done
    done
done

status=0

# MinGW has imitations of unistd.h, pthread.h and others, so compiling would not notice those.
allowed=$(echo "$iso_headers $library_headers" | xargs | tr ' ' '|')
if portable '*.[ch]' | xargs grep -nE '^#include (<|"os/posix/)' | grep -vE "<($allowed)[./]"; then
    echo 'error: only os/posix/ and binary/ may include the headers above' >&2
    status=1
fi

portable '*.c' | xargs "$WINDOWS_CC" -std=c11 -fsyntax-only -Werror \
    -Werror=implicit-function-declaration -Isrc -isystem "$include" || status=1
exit $status

#!/bin/sh
# Checks that src/ needs nothing of POSIX or Win32, outside os/SYSTEM/ and the ELF code in binary/.
#
#   scripts/lint/portable.sh WORK_FOLDER 'CC FLAGS...' WINDOWS_CC [FLAGS...]
#
# The native compiler's command only serves to find the libraries' headers.
set -eu

iso_headers='assert ctype float inttypes limits math stdalign stdarg stdatomic stdbool stddef
    stdint stdio stdlib string time'
# Each is a header, a folder of them, or both.
library_headers='archive archive_entry curl isa-l jansson jansson_config lzma openssl yaml zstd
    zstd_errors'

portable() { find src -name "$1" ! -path 'src/os/*/*' ! -path 'src/binary/*'; }

include=$1/include
search_path=$(sh -c "$2 -E -v -xc /dev/null" 2>&1 | sed -n 's|^ \(/[^ ]*\)$|\1|p')
shift 2

# The native include folders also hold the C library's headers, so take only the libraries' own.
rm -rf "$include"
mkdir -p "$include"
echo "$search_path" | tac | while read -r folder; do
    for name in $library_headers; do
        for path in "$folder/$name" "$folder/$name.h"; do
            [ ! -e "$path" ] || cp -RLf "$path" "$include"
        done
    done
done

status=0

# MinGW has imitations of unistd.h, pthread.h and others, so compiling would not notice those.
allowed=$(echo "$iso_headers $library_headers" | xargs | tr ' ' '|')
if portable '*.[ch]' | xargs grep -nE '^#include (<|"os/[a-z0-9]+/)' | grep -vE "<($allowed)[./]"; then
    echo 'error: only os/SYSTEM/ and binary/ may include the headers above' >&2
    status=1
fi

portable '*.c' | xargs "$@" -fsyntax-only -Werror=implicit-function-declaration -Werror \
    -Isrc -isystem "$include" || status=1
exit $status

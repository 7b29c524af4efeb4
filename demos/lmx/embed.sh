#!/bin/sh
# Prints C source for an array of embedded_file.
# usage: embed.sh ARRAY FOLDER FILE...
set -eu
array=$1 folder=$2
shift 2

echo '#include "cli/embedded.h"'
number=0
for file; do
    number=$((number + 1))
    echo "static const unsigned char file${number}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done

echo "const embedded_file ${array}[] = {"
number=0
for file; do
    number=$((number + 1))
    name=${file#"$folder"/}
    echo "{\"${name%.*}\", (const char *)file$number, sizeof file$number - 1},"
done
echo '{0}};'

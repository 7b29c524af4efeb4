#!/bin/sh
# Prints a page with its styles and modules inside, so that it needs no other file.
# The modules' top-level names must differ, since their imports are simply dropped.
# usage: bundle.sh PAGE.html FILE.css... FILE.js...
set -eu
page=$1
shift

while IFS= read -r line; do
    case $line in
    *'/*STYLES*/'*) for file; do case $file in *.css) cat "$file" ;; esac done ;;
    *'/*MODULES*/'*) for file; do case $file in *.js) sed '/^import /d; s/^export //' "$file" ;; esac done ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$page"

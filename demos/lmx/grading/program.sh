#!/bin/sh
# Builds or runs a plain program, inside its walls. lmx grade carries this file.
# usage: program.sh build MPICC MPICXX BUILD RUN    prints the program's folder and its command
#        program.sh run FOLDER RUN LMX-EXPLORE...
#        program.sh control MPICC LMX
LACKS_TOOL=90 REFUSED=91 MOST_KIB=204800
top=$PWD

give_up() {
    echo "$1" >&2
    exit "${2:-1}"
}

need() {
    command -v "$1" >/dev/null || give_up "this submission needs $1, which is missing" $LACKS_TOOL
}

quoted() {
    case $1 in
    *[!A-Za-z0-9_./-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
    *) printf %s "$1" ;;
    esac
}

is_binary() {
    case $(od -An -N4 -tx1 "$1" | tr -d ' ') in
    7f454c46 | cffaedfe | cafebabe | 4d5a9000) ;;
    *) false ;;
    esac
}

# Without what was built elsewhere, and without what Windows and macOS add.
copy() {
    [ "$(du -sk ../handed-in/. | cut -f1)" -le $MOST_KIB ] || give_up "The submission has more than 200 MiB, which is the limit." $REFUSED
    [ ! -e own ] || { chmod -R u+rwX own && rm -rf own; }
    set -- ../handed-in/*
    mkdir own && if [ $# = 1 ] && [ -f "$1" ]; then cp "$1" own; else cp -RP ../handed-in/. own; fi
    chmod -R u+rwX own && cd own || exit
    find . -depth -mindepth 1 \( -name '.*' -o -name __MACOSX -o -name '*.[oad]' -o -name '*.gch' -o -name CMakeCache.txt \
        -o ! -type f ! -type d \) -exec rm -rf {} +
    find . -type f | while IFS= read -r file; do
        case $file in
        *[Mm]akefile | *.mk | *.sh | *.py) sed -i '1s/^\xef\xbb\xbf//; s/\r$//' "$file" && chmod +x "$file" ;;
        *.c | *.h | *.cpp | *.hpp) ;;
        *) ! is_binary "$file" || rm -f "$file" ;;
        esac
    done
}

# To the shallowest Makefile, or else past folders that hold only a folder.
descend() {
    makefile=$(find . -type f \( -name '[Mm]akefile' -o -name GNUmakefile \) -printf '%d %h\n' | sort -n | head -n 1)
    [ -z "$makefile" ] || cd "${makefile#* }" || exit
    while set -- ./* && [ -z "$makefile" ] && [ $# = 1 ] && [ -d "$1" ]; do cd "$1" || exit; done
}

# wrap NAME COMPILER: it adds what students forget. A Makefile that goes on to run the program gets nothing.
wrap() {
    [ -n "$2" ] && line="exec $(quoted "$2") \"\$@\" -g -fno-sanitize=all -pthread -lm" || line=
    printf '#!/bin/sh\n%s\n' "$line" >"$top/bin/$1" && chmod +x "$top/bin/$1"
}

sources() {
    find . -type f \( "$@" \) | sort
}

# compile PROGRAM: C stays C, also beside C++.
compile() {
    program=$1 linker=mpicc
    sources -name '*.[cC]' -o -name '*.cpp' -o -name '*.cc' -o -name '*.cxx' >"$top/sources"
    set --
    while IFS= read -r folder; do set -- "$@" "-I$folder"; done <<END
$(find . -type d | sort | head -n 100)
END
    rm -rf "$top/objects" && mkdir "$top/objects"
    count=0
    while IFS= read -r file; do
        case $file in *.c) compiler=mpicc ;; *) compiler=mpicxx linker=mpicxx ;; esac
        $compiler "$@" -c "$file" -o "$top/objects/$((count += 1)).o" || return
    done <"$top/sources"
    [ $count != 0 ] && $linker "$top"/objects/*.o -o "$program"
}

built() {
    sources -perm -u+x ! -name '*.so' | while IFS= read -r file; do
        ! is_binary "$file" || echo "$file"
    done
}

# only LIST WHAT: its one line, or else the one that is called "main".
only() {
    [ "$(echo "$1" | wc -l)" = 1 ] && echo "$1" && return
    echo "$1" | grep -Em1 '/main(\.py)?$' || give_up "There are several $2. Leave one, or call it \"main\":
$1" $REFUSED
}

python() {
    for each in "${PYTHON:-python3}" /usr/bin/python3; do
        "$each" -c 'import mpi4py' 2>/dev/null && echo "$each" && return
    done
    give_up "this submission needs Python with mpi4py, which is missing; install it, or set PYTHON" $LACKS_TOOL
}

build() {
    mpicxx=$(command -v "$2") run=$4 wanted=./main
    case $run in ./*) wanted=${run%% *} ;; esac
    mkdir -p bin && wrap mpicc "$(command -v "$1")" && wrap mpirun && wrap mpiexec
    for name in mpicxx mpic++ mpiCC; do wrap $name "$mpicxx"; done
    copy && descend
    [ -z "$(sources -name '*.C' -o -name '*.cpp' -o -name '*.cc' -o -name '*.cxx')" ] || need "$2"
    PATH=$top/bin:$PATH
    scripts=$(sources -name '*.py')
    if [ -n "$3" ]; then
        sh -c "$3" >&2 || exit 1
    elif [ -z "$(sources -name '*.[cC]' -o -name '*.cpp' -o -name '*.cc' -o -name '*.cxx')" ]; then
        [ -n "$scripts" ] || give_up "There is no C, C++ or Python file. An archive must be unpacked first." $REFUSED
    elif [ -z "$makefile" ]; then
        compile "$wanted" >&2 || exit 1
    else
        need make
        { make -s >&2 && [ -n "$(built)" ]; } || compile "$wanted" >/dev/null 2>&1 || give_up "make has built no program."
    fi
    programs=$(built)
    if [ -n "$programs" ] && [ -z "$run" ]; then
        program=$(only "$programs" programs) && run=$(quoted "$program") || exit
    elif [ -n "$programs" ] && [ "$wanted" = "${run%% *}" ] && [ ! -e "$wanted" ]; then
        program=$(only "$programs" programs) && run=$(quoted "$program")${run#"$wanted"} || exit
    elif [ -z "$programs" ] && { [ -z "$run" ] || { [ "$wanted" = "${run%% *}" ] && [ ! -e "$wanted" ]; }; }; then
        [ -n "$scripts" ] || give_up "The build has made no program."
        program=$(only "$scripts" ".py files") && interpreter=$(python) || exit
        run="$(quoted "$interpreter") $(quoted "$program")${run#"$wanted"}"
    fi
    printf '%s\n%s\n' "${PWD#"$top/"}" "$run"
}

case $1 in
build) shift && build "$@" ;;
run)
    cd "$2" && rm -rf "$top/trace" && run=$3 && shift 3 || exit 2
    set -- "$@" --rules "${top%/*}/given/rules.txt" -o "$top/trace" --
    eval 'exec "$@"' "$run"
    ;;
control) "$2" ../given/control.c -o control && rm -rf trace && exec "$3" explore -n 2 --runs 1 ./control ;;
esac

#!/bin/sh
# Builds or runs a plain program, inside its walls. lmx grade carries this file.
# usage: program.sh build MPICC MPICXX BUILD RUN
#        program.sh run FOLDER RUN LMX-EXPLORE...
#        program.sh control MPICC LMX
# A build prints the program's folder, its command, the folders of other programs, which start with
# "./", and lines for the feedback.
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

# What CMake and Python's environments have generated is full of sources and Makefiles.
drop_generated() {
    find . -type d -name site-packages -prune -exec rm -rf {} +
    find . -depth -name CMakeFiles -exec sh -c 'rm -rf "$1" "${1%/*}/Makefile" "${1%/*}/_deps"' sh {} \; 2>/dev/null
    find . -name pyvenv.cfg -exec sh -c 'cd "${1%/*}" && rm -rf bin Scripts' sh {} \; 2>/dev/null
}

# Without what was built elsewhere, what Windows and macOS add, and the path of the student's own MPI.
copy() {
    [ "$(du -sk ../handed-in/. | cut -f1)" -le $MOST_KIB ] || give_up "The submission has more than 200 MiB, which is the limit." $REFUSED
    [ ! -e own ] || { chmod -R u+rwX own && rm -rf own; }
    set -- ../handed-in/*
    mkdir own && if [ $# = 1 ] && [ -f "$1" ]; then cp "$1" own; else cp -RP ../handed-in/. own; fi
    chmod -R u+rwX own && cd own || exit
    drop_generated
    find . -depth -mindepth 1 \( -name '.*' -o -name __MACOSX -o -name '*.[oad]' -o -name '*.gch' -o -name CMakeCache.txt \
        -o ! -type f ! -type d \) -exec rm -rf {} +
    find . -type f | while IFS= read -r file; do
        case $file in
        *[Mm]akefile | *.mk) sed -Ei "s#[^[:space:]=@;\"'\`]*/bin/(mpi(cc|cxx|c\\+\\+|CC|run|exec))#\\1#g" "$file" ;;
        esac
        case $file in
        *[Mm]akefile | *.mk | *.sh | *.py) sed -i '1s/^\xef\xbb\xbf//; s/\r$//' "$file" && chmod +x "$file" ;;
        *.c | *.h | *.cpp | *.hpp) ;;
        *) ! is_binary "$file" || rm -f "$file" ;;
        esac
    done
}

# wrap NAME COMPILER: it adds what students forget, and leaves the file "failed" if it fails.
# A Makefile that goes on to run the program gets nothing.
wrap() {
    [ -n "$2" ] && line="$(quoted "$2") \"\$@\" -g -fno-sanitize=all -pthread -lm || ! touch $(quoted "$top/failed")" || line=
    printf '#!/bin/sh\n%s\n' "$line" >"$top/bin/$1" && chmod +x "$top/bin/$1"
}

# ---- Lists of paths, one on a line, from the top of the submission ----

lines() {
    [ -z "$1" ] || printf '%s\n' "$1"
}

is_one() {
    [ "$(lines "$1" | wc -l)" -eq 1 ]
}

in_words() {
    lines "$1" | sed 's|^\./||; $!s/$/,/' | paste -sd ' '
}

# those LIST TEST...: the test gets each path as its last argument.
those() {
    lines "$1" | {
        shift
        while IFS= read -r each; do ! "$@" "$each" || lines "$each"; done
    }
}

# preferably LIST TEST...: the whole list, if none passes.
preferably() {
    kept=$(those "$@")
    lines "${kept:-$1}"
}

not() {
    ! "$@"
}

has() {
    lines "$1" | grep -aFxq -- "$2"
}

is_in() {
    [ "${2%/*}" = "$1" ]
}

is_under() {
    [ "${2#"$1"/}" != "$2" ]
}

# With or without its ending.
is_called() {
    set -- "$1" "${2##*/}"
    [ "$2" = "$1" ] || [ "${2%.*}" = "$1" ]
}

# holds LIST FOLDER: whether all of the list is under the folder.
holds() {
    [ -z "$(those "$1" not is_under "$2")" ]
}

sources() {
    find . -type f \( "$@" \) | sort
}

# A line of the feedback.
note() {
    notes="$notes$1
"
}

# ---- Which program is meant ----

# compiler FILE OPTION...: C stays C, also beside C++.
compiler() {
    while IFS= read -r include; do set -- "$@" "-I$include"; done <"$top/includes"
    case $1 in *.c) mpicc "$@" ;; *) mpicxx "$@" ;; esac
}

# A main in a comment or under #ifdef does not count, and one in an included file does.
has_main() {
    { compiler "$1" -E 2>/dev/null || cat "$1"; } | grep -aEq '(^|int|void|auto)[[:space:]]*main[[:space:]]*\('
}

# The scripts that import mpi4py, or import one that does.
mpi_scripts() {
    modules=mpi4py found=
    while more=$(those "$scripts" grep -aEq "(^|[[:space:];])(import|from)[[:space:]](.*[^[:alnum:]_])?($modules)\\b") &&
        [ "$more" != "$found" ]; do
        found=$more
        modules=$({ echo mpi4py && lines "$found"; } | sed 's|/__init__\.py$||; s|.*/||; s|\.py$||' | grep -aEx '\w+' | paste -sd '|')
    done
    lines "$found"
}

# The sources with which an MPI program may start. If none looks like one, the build or the run will say why.
find_starts() {
    mains=$(those "$compiled" has_main)
    starts=$(those "$mains" grep -aEq 'MPI|mpi\.h|include[[:space:]]*"' && mpi_scripts)
    starts=${starts:-${mains:-$(lines "$compiled" | head -n 1)}}
    starts=${starts:-$scripts}
}

# What lies below a program is taken for its backups and tests. Of folders side by side, only a
# usual name says which one is meant.
topmost() (
    list=$1 at=.
    while [ -n "$list" ] && [ -z "$(those "$list" is_in "$at")" ]; do
        first=${list#"$at"/}
        for next in "$at/src" "$at/bin" "$at/build" "$at/${first%%/*}"; do
            inside=$(those "$list" is_under "$next")
            [ -z "$inside" ] || break
        done
        case ${next##*/} in src | bin | build) ;; *) [ "$inside" = "$list" ] || break ;; esac
        list=$inside at=$next
    done
    preferably "$list" is_in "$at"
)

# choose LIST WHAT: sets $chosen, or refuses to guess.
choose() {
    chosen=$(topmost "$1")
    [ -z "$(those "$chosen" not is_in "$(folder_of "$chosen")")" ] ||
        give_up "There are $2 in several folders. Leave one of these: $(in_words "$chosen")" $REFUSED
    chosen=$(preferably "$(preferably "$chosen" is_called "${wanted##*/}")" is_called main)
    is_one "$chosen" || give_up "There are several $2. Leave one, or call it \"main\": $(in_words "$chosen")" $REFUSED
}

# That of the list's first path.
folder_of() {
    lines "$1" | sed 's|/[^/]*$||; q'
}

# A Makefile is the program's if it lies above the sources, or if it has none of its own and reaches
# out for them, as one in build/ does. The others belong to a backup or to a report.
is_its_makefile() {
    holds "$likeliest" "${1%/*}" ||
        { [ -z "$(those "$starts" is_under "${1%/*}")" ] && grep -aq '\.\.' "$1" && grep -aEq 'mpi(cc|cxx|c\+\+)' "$1"; }
}

# Sets $makefile, which may be empty, and $folder, in which to build and run.
find_folder() {
    likeliest=$(topmost "$starts")
    makefile=$(find . -type f \( -name '[Mm]akefile' -o -name GNUmakefile \) -printf '%d %p\n' | sort -n | cut -d ' ' -f 2-)
    makefile=$(preferably "$(those "$makefile" is_its_makefile)" grep -aEiq 'mpi(c|run|exec)|\bmake[ )}]' | head -n 1)
    folder=${makefile%/*}
    [ -z "$makefile" ] || return 0
    folder=.
    while set -- "$folder"/* && [ $# = 1 ] && [ -d "$1" ]; do folder=$1; done
}

is_in_makefile() {
    [ -n "$makefile" ] && has "$(sed 's/#.*//' "$makefile" | tr -s ' \t=:;"' '\n' | sed 's|^\./||')" "${1#"$folder"/}"
}

choose_start() {
    choose "$(preferably "$starts" is_in_makefile)" programs
    likeliest=$chosen others=$(those "$starts" not has "$chosen")
    [ -z "$others" ] || note "The program starts in ${chosen#./}, and not in $(in_words "$others")"
}

# The folders that hold another program, and not this one.
other_folders() {
    those "$(lines "$starts" | sed 's|/[^/]*$||' | sort -u)" not holds "$likeliest"
}

is_in_other_folder() {
    [ -n "$(those "$elsewhere" holds "$1/")" ]
}

# ---- Building ----

# The folders to look for headers in. Those of a backup come last.
list_includes() {
    all=$(find . -type d -printf '%d %p\n' | sort -n | cut -d ' ' -f 2-)
    own=$(those "$all" not is_in_other_folder)
    { those "$own" is_called include && lines "$own" && lines "$all"; } | head -n 100 >"$top/includes"
}

# is_included LIST FILE
is_included() {
    [ -n "$(those "$1" includes "${2##*/}")" ]
}

includes() {
    has "$(sed -n 's|^[[:space:]]*#[[:space:]]*include[[:space:]]*["<]\([^">]*/\)*\([^">]*\)[">].*|\2|p' "$2")" "$1"
}

# add_objects LIST: fails if one does not compile. A file with the name of an earlier one is taken for a copy.
add_objects() {
    are_sound=true
    while IFS= read -r file; do
        if [ -z "$file" ] || [ -n "$(those "$tried" is_called "${file##*/}")" ]; then continue; fi
        tried=$(lines "$tried" && lines "$file")
        compiler "$file" -c -o "$top/objects/$((count += 1)).o" || { are_sound=false && continue; }
        used=$(lines "$used" && lines "$file")
        case $file in *.c) ;; *) linker=mpicxx ;; esac
    done <<END
$1
END
    $are_sound
}

link_objects() {
    $linker "$top"/objects/*.o -o "$folder/$wanted" 2>"$top/linked"
}

# compile START: with the sources beside it. Those in other folders may be anything, so they are
# added only if the program lacks something, and those of another program last.
compile() {
    linker=mpicc count=0 tried='' used='' elsewhere=$(other_folders)
    list_includes
    rm -rf "$top/objects" && mkdir "$top/objects"
    parts=$(those "$compiled" not has "$mains")
    includers=$(lines "$1" && lines "$parts" && sources -name '*.h' -o -name '*.hpp')
    parts=$(those "$parts" not is_included "$(those "$includers" grep -aEq 'include.*\.[cC]')")
    add_objects "$(lines "$1" && those "$parts" is_in "${1%/*}")" || return
    link_objects || { add_objects "$(those "$parts" not is_in_other_folder)"; link_objects; } ||
        { add_objects "$parts"; link_objects; } || { cat "$top/linked" && return 1; }
    note "Built with $linker from $(in_words "$used")"
}

built() {
    those "$(sources -perm -u+x ! -name '*.so')" is_binary
}

# A target that fails, such as one for documents, must not cost the program. But then a tool or an
# older version must not pass for a program that did not compile.
try_make() {
    command -p rm -f "$top/failed"
    if (cd "$folder" && make -sk "$@") >&2; then
        [ -n "$(built)" ] && note "Built with ${makefile#./}"
    else
        made=$(those "$(built)" grep -aq MPI_Init)
        [ ! -e "$top/failed" ] || made=$(those "$made" is_called "${wanted##*/}")
        [ -n "$made" ] && note "Built with ${makefile#./}, although make ended with an error"
    fi
}

# A Makefile may remove the program after running it, or may start with a target that builds nothing.
# So the second try has an rm that does nothing, like mpirun.
use_make() {
    need make
    try_make && return
    mkdir -p "$top/keeping" && ln -sf ../bin/mpirun "$top/keeping/rm"
    usual=$PATH PATH=$top/keeping:$PATH
    { try_make || try_make all; } 2>/dev/null
    status=$? PATH=$usual
    return $status
}

# Without its macros it would be another program, which may be right where the student's is wrong.
keep_to_macros() {
    for file in "$makefile" "$folder/CMakeLists.txt"; do
        [ -f "$file" ] || continue
        sed 's/#.*//' "$file" | grep -aEq '_definitions|_DEFINITIONS|(^|[[:space:]="(])-D ?[[:alpha:]$]' || continue
        give_up "${file#./} defines macros, so the program is not built without it. It needs a Makefile whose first target builds it." $REFUSED
    done
}

# Builds what there is to build, and leaves $chosen empty unless it had to choose a source.
make_or_compile() {
    [ -n "$starts" ] || give_up "There is no C, C++ or Python file. An archive must be unpacked first." $REFUSED
    [ -n "$compiled" ] || return 0
    [ -n "$makefile" ] && use_make && return
    choose_start
    case $chosen in *.py) return ;; esac
    if [ -z "$makefile" ]; then
        compile "$chosen" >&2 || exit 1
    else
        note "make has built no program, so ${makefile#./} was not used"
        compile "$chosen" >/dev/null 2>&1 || give_up "make has built no program."
    fi
    keep_to_macros
}

python() {
    for each in "${PYTHON:-python3}" /usr/bin/python3; do
        "$each" -c 'import mpi4py' 2>/dev/null && echo "$each" && return
    done
    give_up "this submission needs Python with mpi4py, which is missing; install it, or set PYTHON" $LACKS_TOOL
}

# As a word of a command that runs in $folder.
from_folder() {
    quoted "./$(realpath --relative-to "$folder" "$1")"
}

# Makes $run start what was built, unless the teacher's line works as it is.
find_command() {
    [ -z "$run" ] || { [ "$wanted" = "${run%% *}" ] && [ ! -e "$folder/$wanted" ]; } || return 0
    programs=$(built)
    case $chosen in *.py) programs= ;; esac
    if [ -n "$programs" ]; then
        choose "$(preferably "$programs" grep -aq MPI_Init)" programs
        run=$(from_folder "$chosen")${run#"$wanted"}
        return
    fi
    [ -n "$chosen" ] || [ -z "$scripts" ] || choose_start
    case $chosen in *.py) ;; *) give_up "The build has made no program." ;; esac
    interpreter=$(python) || exit
    run="$(quoted "$interpreter") $(from_folder "$chosen")${run#"$wanted"}"
}

build() {
    mpicxx=$(command -v "$2") run=$4 wanted=./main notes='' chosen='' elsewhere=''
    case $run in ./*) wanted=${run%% *} ;; esac
    mkdir -p bin && wrap mpicc "$(command -v "$1")" && wrap mpirun && wrap mpiexec
    for name in mpicxx mpic++ mpiCC; do wrap $name "$mpicxx"; done
    copy
    compiled=$(sources -name '*.[cC]' -o -name '*.cpp' -o -name '*.cc' -o -name '*.cxx') scripts=$(sources -name '*.py')
    ! lines "$compiled" | grep -aqv '\.c$' || need "$2"
    PATH=$top/bin:$PATH
    list_includes && find_starts && find_folder
    if [ -z "$3" ]; then
        make_or_compile
    elif (cd "$folder" && sh -c "$3") >&2; then
        note "Built with the assignment's command: $3"
    else
        # With programs in several folders, the command may have run in none of them.
        [ -n "$makefile" ] || holds "$likeliest" "$(folder_of "$likeliest")" || choose_start
        exit 1
    fi
    find_command
    if [ "$folder" = . ]; then note "Run as: $run"; else note "Run in ${folder#./} as: $run"; fi
    printf '%s\n' "own/$folder" "$run"
    other_folders
    printf %s "$notes"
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

#!/usr/bin/env bats
# The shipped assignments, and all that goes through pdflatex. CI runs these.
load ../helpers

@test "each shipped assignment passes its own algorithm, and fails the unchanged example" {
    for name in "${MUTEXES[@]}"; do
        rm -rf class && mkdir class
        cp "$ROOT/demos/examples/my_algorithm.c" class/unchanged.c
        { cat "$ROOT/libmutex/algorithms/mutex/${name//-/_}.c" && echo "LMX_PLUGIN(lmx_${name//-/_});"; } >class/own.c
        run -1 lmx grade class --assignment "$name"
        same "$name: $(tail -n +2 grades/grades.csv | cut -d, -f1,2 | xargs)" "$name: own,pass unchanged,fail"
    done
}

# pages FILE: compiles it, and prints how many it has.
pages() {
    timeout "$LIMIT" pdflatex -interaction=nonstopmode -halt-on-error "$1" </dev/null >said.txt || { tail said.txt && false; }
    sed -n 's/^Output written on .* (\([0-9]*\) page.*/\1/p' said.txt
}

@test "pdflatex compiles figures, slides, sheets and tables, whatever their text" {
    # shellcheck disable=SC2016 # no expansion is meant
    scenario 'title \input{x} 100% $5 #1 a_b & ^~ "é" 日本 →' "algorithm lamport" 'processes \end [b]' 'request \end' "request [b]"
    for name in test.scn 2pc/blocked suzuki-kasami/lost-request maekawa/deadlock; do
        for kind in space-time network; do
            lmx run --sim $name --picture $kind -o x.tex
            same "$(pages x.tex)" 1
        done
    done
    steps=$(events --sim lamport/tie | jq -s 'map(select(.event | IN("request", "receive", "exit"))) | length')
    lmx run --sim lamport/tie --overlays -o x.tex
    same "$(pages x.tex)" $((steps + 1))
    lmx run --sim test.scn --overlays --picture network -o x.tex
    same "$(pages x.tex)" $((steps + 1))
    lmx exercise test.scn --ask clocks,queues,messages --format tex -o sheets
    same "$(pages sheets/sheet.tex) $(pages sheets/key.tex)" "1 1"
    lmx compare -n 4 -o table.tex
    lmx run --sim lamport/tie -o figure.tikz
    printf '%s\n' '\documentclass{article}\usepackage{tikz}\begin{document}' '\input{table}\par\input{figure.tikz}\end{document}' >both.tex
    same "$(pages both.tex)" 1
}

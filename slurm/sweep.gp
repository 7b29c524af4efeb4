# Draws results.csv for `gather`, in a sweep's folder.
set datafile separator comma
set datafile missing NaN
set terminal svg size 1100,420 font "sans,13" background "white" noenhanced
set output "sweep.svg"
locks = system("awk -F, 'NR > 1 && !seen[$1]++ { printf \"\\\"%s\\\" \", $1 }' results.csv")
set xlabel "ranks"
set logscale x 2
set yrange [0:*]
set offsets graph 0.05, graph 0.05, graph 0.05, 0
set grid
set bmargin 7
set multiplot layout 1,3
do for [panel = 1:3] {
    set title word("'hand-offs a second' 'median response time, µs' 'messages an entry'", panel)
    figure = word("handoffs_per_s response_median_us messages_per_entry", panel)
    if (panel == 2) { set key at screen 0.5, 0.12 center top vertical maxrows 2 } else { unset key }
    plot for [i = 1:words(locks)] "results.csv" \
        using (strcol("lock") eq word(locks, i) ? column("ranks") : NaN):(column(figure)) smooth unique \
        with linespoints linewidth 2 title word(locks, i)
}
unset multiplot

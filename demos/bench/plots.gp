# Draws the "all" launches of `targets`, in its output folder.
set datafile separator comma
set terminal svg size 900,380 font "sans,13" background "white"
set style data histograms
set style fill solid 0.85 border -1
set xtics rotate by -35 nomirror
set grid ytics
set key top left horizontal
set bmargin 6
set rmargin 8

set output "handoffs.svg"
set multiplot layout 1,2 title "Thousands of hand-offs a second, 5 µs section (the first bars are the peers)"
set yrange [0:*]
set offsets 0, 0, graph 0.15, 0
do for [transport in "tcp shm"] {
    set title transport eq "tcp" ? "TCP" : "shared memory"
    plot for [ranks in "2 8"] "all-".transport."-".ranks.".csv" \
        using (column("handoffs_per_s") / 1000):xtic(3) title ranks." ranks"
}
unset multiplot

set output "uncontended.svg"
set multiplot layout 1,2 title "Microseconds to lock and unlock, uncontended, 2 ranks"
do for [transport in "tcp shm"] {
    set title transport eq "tcp" ? "TCP" : "shared memory"
    plot "all-".transport."-2.csv" using "uncontended_us":xtic(3) notitle
}
unset multiplot

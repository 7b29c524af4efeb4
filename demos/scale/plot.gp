# Draws the results of `simulate`, in its output folder.
set datafile separator comma
set terminal svg size 1100,440 font "sans,13" background "white"
set output "scale.svg"
algorithms = system("cut -d' ' -f1 theory")
set logscale xy
set xtics (16, 64, 256, 1024)
set xrange [12:1400]
set xlabel "ranks"
set grid
set bmargin 8
set multiplot layout 1,3 title "Simulated by SimGrid's SMPI"
do for [panel = 1:3] {
    set title word("'messages an entry' 'response time, µs' 'bytes at the fullest rank'", panel)
    if (panel == 2) { set key at screen 0.5, 0.16 center top vertical maxrows 3 } else { unset key }
    plot for [name in algorithms] "< grep -e ^algorithm -e ^".name.", results.csv" using 2:(column(word("messages response_us most_bytes", panel))) with linespoints linewidth 2 title name
}
unset multiplot

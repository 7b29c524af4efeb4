# Judges the history of a run of tests/mpi/chaos.c. It knows the promises, and not the library.
# A line is: RANK WHAT DETAILS. A rank may write a little more after "killed".
function fail(why) { printf "line %d, \"%s\": %s\n", NR, $0, why; failed = 1; exit 1 }

$2 == "starts" { started[$1] = 1; capacity = $3; one_at_a_time = $4 }
$2 == "killed" { killed[$1] = 1; kills++ }
$2 == "asks" { delete out[$1] }
$2 == "finishes" { finished[$1] = 1 }

$2 == "enters" {
    entries++
    used = $3
    for (other in inside)
        used += other in killed ? 0 : inside[other]
    if (used > capacity)
        fail("too many are inside")
    # Only if it got their units is it sure that the dying are dead.
    for (other in inside)
        used += other in killed ? inside[other] : 0
    if (used > capacity && capacity == 1) {
        if ($4 == 0)
            fail("a holder died inside, and the next is not told")
        split("", inside)
    }
    inside[$1] = $3
    if ($4 != 0 && !kills)
        fail("it is told of a death, but nobody has died")
}

$2 == "enters" && NF > 4 {
    if ($6 < upper || ($6 == upper && $7 <= lower))
        fail("the fence has not grown")
    upper = $6; lower = $7
    if ($4 == 14 && (one_at_a_time || kills < 2))
        fail("data is lost, although ranks died one at a time")
    if ($4 != 14 && $5 != written) {
        if (!(writer in killed) || $5 != found || returned[writer] == written)
            fail("the data should be " written)
        undone[writer] = written
    }
    suspects = 0
    for (other in killed)
        suspects += !(other in out)
    if ($4 == 13 && one_at_a_time && !suspects)
        fail("a rank is blamed although its unlock had copied data and returned")
    found = written = $5
    writer = "nobody"
}

$2 == "leaves" {
    if (!($1 in inside))
        fail("another has entered meanwhile")
    delete inside[$1]
    writer = $1; written = $3; returned[$1] = -1
}

$2 == "unlocked" {
    if ($1 in undone)
        fail("an unlock has returned, and its data is lost")
    returned[$1] = $3
    if ($4)
        out[$1] = 1
}

END {
    if (failed)
        exit 1
    for (rank in started)
        if (!(rank in killed) && !(rank in finished))
            fail("rank " rank " has not finished")
    if (!entries)
        fail("nobody entered")
    print entries, kills + 0
}

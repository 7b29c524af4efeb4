# Judges the history of a run of tests/mpi/chaos.c. It knows the promises, and not the library.
# A line is: RANK WHAT DETAILS. A rank may write a little more after "killed".
function fail(why) { printf "line %d, \"%s\": %s\n", NR, $0, why; failed = 1; exit 1 }

$2 == "starts" { started[$1] = 1; capacity = $3; one_at_a_time = $4; has_fence = $5 != "rw-permissions" }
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
    for (other in reading)
        if (!(other in killed))
            fail("a writer is inside beside a reader")
    if (has_fence && ($6 < upper || ($6 == upper && $7 <= lower)))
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

# A reader has the code -1 if it has just downgraded.
$2 == "reads" {
    for (other in inside)
        if (!(other in killed) || $3 == 0)
            fail(other in killed ? "a writer died inside, and a reader is not told" : "a reader is inside beside a writer")
    if ($3 != 14 && $4 != written && (!(writer in killed) || $4 != found || returned[writer] == written))
        fail("the data should be " written)
    reading[$1] = 1
}

$2 == "has-read" { delete reading[$1] }

$2 == "joins" {
    for (other in inside)
        if (other != $1 && !(other in killed) && other in group && group[other] != $3)
            fail("two groups are inside")
    group[$1] = $3
}

$2 == "takes" {
    if ($3 in owner && !(owner[$3] in killed))
        fail("rank " owner[$3] " has that item")
    owner[$3] = $1
}

$2 == "leaves" {
    delete group[$1]
    for (item = 0; item < capacity; item++)
        if (item in owner && owner[item] == $1)
            delete owner[item]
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

# Prints each target beside its ratio, and fails if any is missed or was not measured.
# A ratio compares figures of one launch, except for the computing rank, the report, and the helper between nodes.
{ gsub(/"[^"]*"/, "text") } # a comma in quotes ends no field
FNR == 1 { split("", column); for (i = 1; i <= NF; i++) column[$i] = i; next }

function get(name) { return name in column ? $column[name] : "" }
function keep(key, value) { if (value != "") found[key] = value + 0 }
function keep_most(key, value) { if (!(key in found) || value + 0 > found[key]) keep(key, value) }
function keep_least(key, value) { if (!(key in found) || value + 0 < found[key]) keep(key, value) }

{
    who = get("progress") == "" ? "peer" : get("progress")
    if (get("lock") ~ /survive=yes/)
        who = "surviving"
    key = ($1 == "armci" ? "targets" : $1) " " $2 " " get("ranks") " " who
    keep_most(key " handoffs", get("handoffs_per_s"))
    if ($1 ~ /reported$/)
        found[key " turns"] += get("handoffs_per_s")
    keep_least(key " alone", get("uncontended_us"))
    keep_least(key " busy", get("busy_holder_us"))
    keep_most(key " idle", get("idle_cpu_percent"))
    keep(key " one-way", get("one_way_us"))
    keep(key " fairness", get("fairness"))
    keep(key " waiting-cpu", get("waiting_cpu_percent"))
    keep(key " receive-cpu", get("receive_cpu_percent"))
    keep(key " polling", get("polling_rank_us"))
    keep(key " waiting", get("waiting_rank_us"))
    keep(key " no-thread", get("no_thread_us"))
    keep(key " thread", get("busy_thread_us"))
    keep(key " guarded", get("guarded_handoffs_per_s"))
    keep(key " loop", get("create_loop_ms"))
    keep(key " many", get("create_many_ms"))
    keep_least(key " reads", get("mostly_reads_per_s"))
    keep(key " uniform", get("table_uniform_per_s"))
    keep(key " skewed", get("table_skewed_per_s"))
    keep_most(key " re-read", get("reread_messages"))
    keep_most(key " room", get("room_messages"))
    keep_most(key " pool", get("pool_messages"))
    keep_most(key " keys", get("random_keys_per_s"))
    keep_most(key " ranges", get("overlapping_ranges_per_s"))
    keep(key " large", get("large_handoff_ms"))
    keep(key " kill", get("after_kill_ms"))
    keep(key " call", get("recorded_call_us"))
    keep(key " show", get("show_million_s"))
    keep(key " class", get("class_s"))
    keep(key " shaken", get("shaken_per_s"))
    keep(key " explored", get("explored_per_s"))
    keep(key " one-core", get("one_core_per_s"))
    keep(key " long-sleeps", get("long_sleeps_per_s"))
    keep(key " slowest-bug", get("slowest_bug_s"))
    keep(key " alarms", get("alarms"))
    keep(key " states", get("states_per_s"))
    keep(key " check", get("check_s"))
    keep(key " spin", get("spin_s"))
    keep(key " bytes", get("bytes_per_state"))
}

# Judges the figure `above`, divided by the figure `below` if that is named.
function judge(what, above, below, relation, target,    measured, value, met) {
    measured = above in found && (below == "" || (below in found && found[below] > 0))
    value = measured ? found[above] / (below == "" ? 1 : found[below]) : 0
    met = measured && (relation == ">=" ? value >= target : value <= target)
    printf "%-66s %9s  %s %-6s %s\n", what, measured ? sprintf("%.4g", value) : "-", relation, target,
           met ? "met" : measured ? "MISSED" : "NOT MEASURED"
    failures += !met
}

# `ours` is the key of our lock, if that has a launch of its own.
function against_peers(name, layout, target, ours) {
    ours = ours ? ours : "targets " layout " manual"
    judge(name ": hand-offs / the best peer's", ours " handoffs", "targets " layout " peer handoffs", ">=", target)
    judge(name ": fairness", ours " fairness", "", ">=", 0.9)
}

function over_tcp(ranks, target,    key) {
    against_peers("naimi-trehel, tcp, " ranks " ranks", "tcp " ranks, target)
    key = "helper tcp " ranks
    judge("tcp, " ranks " ranks: hand-offs with the helper thread / without", key " thread handoffs", key " manual handoffs", ">=", 0.9)
}

function waits(transport,    key) {
    key = "waiters " transport " 9 thread"
    judge(transport ", CPU of 8 long waiters / the same in MPI_Recv", key " waiting-cpu", key " receive-cpu", "<=", 0.05)
    judge(transport ", an idle lock's % of a core, worst algorithm", "idle " transport " 2 thread idle", "", "<=", 2)
    key = "waiting-rank " transport " 2 manual"
    judge(transport ", asking a rank that waits in lmx_barrier / one that polls", key " waiting", key " polling", "<=", 3)
    key = "busy-thread " transport " 2 thread"
    judge(transport ", a lock beside a computing thread / alone", key " thread", key " no-thread", "<=", 20)
}

function ranges(transport, ranks,    key) {
    key = "ranges " transport " " ranks
    judge(transport ", " ranks " ranks, random keys: speed-up over the better peer", key " manual keys", key " peer keys", ">=", 2)
    judge(transport ", " ranks " ranks, overlapping ranges: the same", key " manual ranges", key " peer ranges", ">=", 2)
}

function reporting(transport,    key) {
    key = "reported " transport " 2 manual turns"
    judge(transport ", hand-offs with LMX_REPORT / without", key, "un" key, ">=", 0.95)
}

function survival(transport,    ranks, key) {
    judge(transport ", milliseconds from a kill to the next entry", "kill " transport " 8 manual kill", "", "<=", 100)
    for (ranks = 2; ranks <= 8; ranks += 6) {
        key = "survive " transport " " ranks
        judge(transport ", " ranks " ranks: hand-offs with survive=yes / without", key " surviving handoffs", key " manual handoffs", ">=", 0.9)
    }
}

END {
    judge("one node, uncontended: speed-up over the best peer", "targets shm 2 peer alone", "targets shm 2 manual alone", ">=", 1.2)
    against_peers("one node, 2 ranks", "shm 2", 1)
    against_peers("one node, 8 ranks", "shm 8", 1)
    judge("one node, the hash table, uniform: speed-up", "work shm 4 manual uniform", "work shm 4 peer uniform", ">=", 1.5)
    judge("one node, the hash table, skewed: speed-up", "work shm 4 manual skewed", "work shm 4 peer skewed", ">=", 1.5)
    judge("one node, 95% reads: speed-up", "work shm 4 manual reads", "work shm 4 peer reads", ">=", 1.3)
    against_peers("2 nodes of 4, helper thread", "nodes 8", 5, "helper nodes 8 thread")
    against_peers("2 nodes of 4, plain MPI_Init", "nodes 8", 3)
    judge("one rank a node, plain MPI_Init: hand-offs / the best peer's", "targets nodes 2 manual handoffs", "targets nodes 2 peer handoffs", ">=", 1)
    over_tcp(2, 1.8)
    over_tcp(8, 2.5)
    judge("tcp, uncontended / the one-way time", "targets tcp 2 manual alone", "targets tcp 2 manual one-way", "<=", 2.4)
    judge("tcp, uncontended: speed-up over the best peer", "targets tcp 2 peer alone", "targets tcp 2 manual alone", ">=", 3)
    waits("tcp")
    waits("shm")
    judge("tcp, taking it from a computing rank: speed-up over the peers", "busy-peers tcp 2 peer busy", "busy tcp 2 thread busy", ">=", 100)
    judge("tcp, hand-offs with 64 guarded bytes / with none", "guarded tcp 2 manual guarded", "guarded tcp 2 manual handoffs", ">=", 0.9)
    judge("tcp, 10,000 locks: one call's speed-up over a loop", "create tcp 2 manual loop", "create tcp 2 manual many", ">=", 20)
    judge("shm, 10,000 locks: one call's speed-up over a loop", "create shm 2 manual loop", "create shm 2 manual many", ">=", 20)
    judge("tcp, 4 ranks, 95% reads: speed-up over MPI_Win_lock", "work tcp 4 manual reads", "work tcp 4 peer reads", ">=", 3)
    ranges("shm", 2)
    ranges("shm", 4)
    ranges("tcp", 4)
    reporting("shm")
    reporting("tcp")
    judge("tcp, milliseconds to hand over one changed byte of 128 MB", "large tcp 2 manual large", "", "<=", 100)
    judge("messages to read again", "work tcp 4 manual re-read", "", "<=", 0)
    judge("messages of a room visit, 4 ranks", "work tcp 4 manual room", "", "<=", 9)
    judge("messages of a pool take, 4 ranks", "work tcp 4 manual pool", "", "<=", 9)
    judge("the checker: states a second", "checker none 1 peer states", "", ">=", 500000)
    judge("the checker: bytes a state", "checker none 1 peer bytes", "", "<=", 150)
    judge("the checker: speed-up over Spin, Ricart-Agrawala at N = 4", "checker none 1 peer spin", "checker none 1 peer check", ">=", 1)
    judge("lmx record: microseconds added to a call", "recording none 1 peer call", "", "<=", 2)
    judge("lmx show: seconds for a million recorded events", "recording none 1 peer show", "", "<=", 5)
    judge("lmx explore: runs a second / those of lmx record --shake", "exploring none 3 peer explored", "exploring none 3 peer shaken", ">=", 200)
    judge("lmx explore: speed-up from a second core", "exploring none 3 peer explored", "exploring none 3 peer one-core", ">=", 1.8)
    judge("lmx explore: seconds to find the hardest of ten rare bugs", "exploring none 3 peer slowest-bug", "", "<=", 10)
    judge("lmx explore: alarms in 10,000 runs of five right programs", "exploring none 3 peer alarms", "", "<=", 0)
    judge("lmx explore: time with sleeps 1,000 times longer", "exploring none 3 peer explored", "exploring none 3 peer long-sleeps", "<=", 1.2)
    judge("lmx grade: seconds for a class of 100, with 2 tests of 300 runs", "grading none 5 peer class", "", "<=", 600)
    if (mpi == "open-mpi-5") {
        survival("tcp")
        survival("shm")
    } else if (mpi) {
        print "The targets of survive=yes are measured only with Open MPI 5."
    }
    if (python) {
        for (ranks = 2; ranks <= 8; ranks += 6)
            judge("Python, tcp, " ranks " ranks: hand-offs / those of mpi4py's Mutex", "python tcp " ranks " manual handoffs", "python tcp " ranks " peer handoffs", ">=", 2)
    } else if (mpi) {
        print "The Python target is measured only if PYTHON has mpi4py 4 and libmutex."
    }
    exit failures > 0
}

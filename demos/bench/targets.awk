# Prints each target beside its ratio. A ratio compares figures of one launch, except the last kind.
NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }

function get(name) { return $column[name] + 0 }
function keep_most(key, value) { if (!(key in found) || value > found[key]) found[key] = value }
function keep_least(key, value) { if (!(key in found) || value < found[key]) found[key] = value }

{
    who = $column["progress"] == "" ? "peer" : $column["progress"]
    key = ($1 == "armci" ? "targets" : $1) " " $2 " " get("ranks") " " who
    keep_most(key " handoffs", get("handoffs_per_s"))
    keep_least(key " alone", get("uncontended_us"))
    keep_least(key " busy", get("busy_holder_us"))
    keep_most(key " idle", get("idle_cpu_percent"))
    found[key " one-way"] = get("one_way_us")
    found[key " fairness"] = get("fairness")
    if ($1 == "waiters") found[key " cpu"] = get("waiting_cpu_percent") / get("receive_cpu_percent")
}

function judge(what, value, relation, target) {
    met = relation == ">=" ? value >= target : value <= target
    printf "%-62s %7.4g  %s %-5s %s\n", what, value, relation, target, met ? "met" : "MISSED"
}

function against_peers(transport, ranks, target) {
    key = "targets " transport " " ranks
    judge(transport ", " ranks " ranks: hand-offs / the best peer's",
          found[key " manual handoffs"] / found[key " peer handoffs"], ">=", target)
    judge(transport ", " ranks " ranks: fairness", found[key " manual fairness"], ">=", 0.9)
    key = "helper " transport " " ranks
    judge(transport ", " ranks " ranks: hand-offs with the helper thread / without",
          found[key " thread handoffs"] / found[key " manual handoffs"], ">=", 0.9)
}

END {
    against_peers("tcp", 2, 1.8)
    against_peers("tcp", 8, 2.5)
    against_peers("shm", 2, 0.95)
    against_peers("shm", 8, 0.9)
    judge("tcp, uncontended: speed-up over the best peer",
          found["targets tcp 2 peer alone"] / found["targets tcp 2 manual alone"], ">=", 3)
    split("tcp shm", transports, " ")
    for (t = 1; t <= 2; t++) {
        key = "targets " transports[t] " 2 manual"
        judge(transports[t] ", uncontended / the one-way time", found[key " alone"] / found[key " one-way"], "<=", 2.4)
        judge(transports[t] ", CPU of 8 long waiters / the same in MPI_Recv", found["waiters " transports[t] " 9 thread cpu"], "<=", 0.05)
        judge(transports[t] ", an idle lock's % of a core, worst algorithm", found["idle " transports[t] " 2 thread idle"], "<=", 2)
    }
    judge("tcp, taking it from a computing rank: speed-up over the peers",
          found["busy-peers tcp 2 peer busy"] / found["busy tcp 2 thread busy"], ">=", 100)
}

# For tests/layers. Reads `readelf --debug-dump=info` of several objects, and prints "keeps FILE NAME"
# for each global or static variable that can be changed, and can hold a function.

/^File: / {
    report()
    file = $2
    sub(/o$/, "c", file)
}

# The start of an entry, as in " <1><2f>: Abbrev Number: 3 (DW_TAG_variable)": its depth and its id.
$2 == "Abbrev" && NF == 5 {
    split($1, part, /[<>]/)
    id = "<0x" part[4] ">"
    tag[id] = substr($5, length("(DW_TAG_") + 1, length($5) - length("(DW_TAG_)"))
    latest[part[2]] = id
    if (tag[id] == "member")
        members[latest[part[2] - 1]] = members[latest[part[2] - 1]] " " id
    next
}
$2 == "DW_AT_name" { name[id] = $NF }
$2 == "DW_AT_type" { type[id] = $NF }
$2 ~ /^DW_AT_specification/ { declaration[id] = $NF }
$2 == "DW_AT_location" && tag[id] == "variable" && /\(DW_OP_addrx?[: ][^;]*\)$|_tls_address/ { is_static[id] = 1 }

END { report() }

function report(    id, own) {
    for (id in is_static) {
        own = id in declaration ? declaration[id] : id
        if (!is_constant(type[own]) && holds_function(type[own], 0, 0))
            print "keeps", file, name[own]
    }
    split("", tag); split("", name); split("", type)
    split("", members); split("", declaration); split("", is_static)
}

function is_constant(t) {
    while (tag[t] == "array_type" || tag[t] == "typedef")
        t = type[t]
    return tag[t] == "const_type"
}

# A function pointer counts, and so does a table or a list of structures that have one. Pointers to
# data are followed into one structure and no further, since nearly everything leads to a function.
function holds_function(t, via_pointer, is_far,    list, count, i) {
    if (tag[t] == "subroutine_type")
        return 1
    if (tag[t] != "structure_type" && tag[t] != "union_type")
        return type[t] != "" && holds_function(type[t], via_pointer || tag[t] == "pointer_type", is_far)
    if (via_pointer && is_far)
        return 0
    count = split(members[t], list)
    for (i = 1; i <= count; i++)
        if (holds_function(type[list[i]], 0, via_pointer || is_far))
            return 1
    return 0
}

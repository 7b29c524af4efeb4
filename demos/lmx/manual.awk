# Turns the output of a --help into a man page, so that the two never differ.
# usage: awk -v name=lmx-run -f manual.awk
function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    sub(/^ */, "", text)
    return "\\&" text
}

NR == 1 { usage = substr($0, length("usage: ") + 1); next }

NR == 2 {
    printf ".TH %s 1 \"\" libmutex\n.SH NAME\n%s \\- %s\n", toupper(name), name, roff($0)
    printf ".SH SYNOPSIS\n.B %s\n", roff(usage)
    next
}

/^  -/ {
    if (!options++)
        print ".SH OPTIONS"
    sub(/^  /, "")
    gap = match($0, /  +/) ? RSTART : length($0) + 1
    printf ".TP\n.B %s\n%s\n", roff(substr($0, 1, gap - 1)), roff(substr($0, gap))
    next
}

NF {
    if (!options && !described++)
        print ".SH DESCRIPTION"
    print roff($0)
}

END { print ".SH SEE ALSO\n.BR lmx (1)" }

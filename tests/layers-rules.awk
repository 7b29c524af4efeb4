# For tests/layers. Reads the drawing, then layers.allowed, then the facts, and prints each breach.

FNR == 1 { input++ }

# ---- The drawing: a larger depth is a lower layer ----

input == 1 && /^```/ { in_drawing = /^```layers$/ }
input == 1 && in_drawing && $1 ~ /\/$/ { depth[$1] = FNR }

# ---- What is allowed ----

input == 2 && /^(#|$)/ { next }
input == 2 && $1 == "hook" {
    if (NF < 4)
        breach("layers.allowed gives no reason for the hook " $3)
    is_named[$2 " " $3] = 1
    next
}
input == 2 {
    if (/^[^ ]/)
        entry = $1
    for (i = /^[^ ]/ ? 2 : 1; i <= NF; i++)
        allowed[entry] = allowed[entry] "|" pattern_for($i)
}

function pattern_for(word) {
    if (word ~ /^@/ && !(word in allowed))
        breach("layers.allowed has no group " word " before " entry)
    if (word ~ /^@/)
        return substr(allowed[word], 2)
    gsub(/\./, "[.]", word)
    gsub(/\*/, ".*", word)
    return word
}

# ---- The facts ----

input == 3 && ($1 == "includes" || $1 == "links") {
    user = depth_of($2)
    used = depth_of($3)
    if (used && user > used)
        breach($2 " uses " $3 ", which is above it")
}

input == 3 && $1 == "needs" {
    folder = nearest($2, allowed)
    if (folder == "")
        breach($2 " has no entry in layers.allowed")
    else if (!is_allowed(folder, plain_name($3)))
        breach($2 " uses " plain_name($3) ", which layers.allowed does not give to " folder)
}

input == 3 && $1 == "keeps" {
    is_kept[$2 " " $3] = knows_hooks = 1
    if (!(($2 " " $3) in is_named))
        breach($2 " has the hook " $3 ", which layers.allowed does not name")
}

END {
    for (hook in is_named)
        if (knows_hooks && !(hook in is_kept))
            breach("layers.allowed names a hook that is gone: " hook)
    exit failed
}

function breach(what) {
    print what
    failed = 1
}

# The closest folder above a file that is a key of the table, or "".
function nearest(file, table) {
    while (sub(/[^\/]+\/?$/, "", file) && file != "")
        if (file in table)
            break
    return file
}

# 0 for a file that is in no layer.
function depth_of(file,    folder) {
    folder = nearest(file, depth)
    if (folder == "")
        breach(file " is in no layer")
    return folder == "" ? 0 : depth[folder]
}

# Remembered, since awk is slow to compile a long pattern.
function is_allowed(folder, what) {
    if (!((folder, what) in answer))
        answer[folder, what] = what ~ ("^(" substr(allowed[folder], 2) ")$")
    return answer[folder, what]
}

# The C library's headers turn printf into __printf_chk, and sscanf into __isoc99_sscanf.
function plain_name(symbol) {
    if (symbol ~ /^__.*_chk$/)
        return substr(symbol, 3, length(symbol) - length("___chk"))
    sub(/^__(isoc[0-9]+|sysv)_/, "", symbol)
    return symbol
}

#!/usr/bin/env bats
# The library under SMPI, whose figures do not depend on this machine's speed.
load ../helpers

@test "messages, memory, and the time to create and free grow no faster than theory says" {
    timeout 600 make -s -j2 -C "$ROOT" scale BUILD="$BUILD" SCALE_RANKS="16 64"
    awk -F, 'function within(what, least, most) { if (what < least || what > most) { print "unfit:", $0; unfit = 1 } }
        NR > 1 && $2 == 16 { messages = $4; bytes = $6; lifetime = $8 + $9 }
        NR > 1 && $2 == 64 {
            checked++
            within(($8 + $9) / lifetime, 1, 2)
            if ($1 == "lamport") within($4, 189, 189)
            if ($1 == "ricart-agrawala") within($4, 126, 126)
            if ($1 == "suzuki-kasami") within($4, 64, 64)
            if ($1 == "maekawa") within($4, 24, 24)
            if ($1 ~ /^(central|raymond|naimi-trehel)$/) { within($4 / messages, 1, 2); within($6 / bytes, 0.9, 1.1) }
        }
        END { exit unfit || checked != 12 }' "$BUILD/scale/results.csv"
}

#!/bin/sh
# Writes C with a weak definition of each function in the preprocessed mpi.h on standard input.
# The real MPI runs alone, so a call that is neither modelled nor local must never reach it.
set -eu
local='Type_|Pack|Unpack|Op_|Reduce_local|Info_|Status_|Get_(count|elements|address|version|library|processor)'
local="$local|Test_cancelled|Error_|Add_error|Errhandler_|Alloc_mem|Free_mem|Aint_|Dims_create|Keyval_|Attr_(get|delete)"
local="$local|Comm_((create|free)_keyval|delete_attr|[gs]et_(name|info)|(create|call)_errhandler|test_inter|get_parent|c2f|f2c)"
local="$local|(Win|File)_[gs]et_errhandler|T_|Wtick|Address|.*_(fn|function)$"
echo '_Noreturn void world_refuse(const char *call);'
grep -oE '\bMPIX?_[A-Z][a-z_0-9]+ *\(' | tr -d ' (' | sort -u | grep -vE "^MPI_($local)" | while read -r name; do
    for symbol in "$name" "P$name"; do
        echo "__attribute__((weak)) void $symbol(void) { world_refuse(\"$name\"); }"
    done
done

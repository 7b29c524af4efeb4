# Writes the Fortran module: it copies the frame, libmutex.f90.in, and fills in the constants, types
# and procedures that libmutex.h declares.
#
# usage: awk -f fortran.awk include/libmutex.h libmutex.f90.in >libmutex.f90
#
# A new function of the header needs nothing here, unless it has a new type of parameter: add that
# to `translate`. If it takes a communicator, it also needs a few lines in fortran_comms.c.

BEGIN {
    # The frame has the first two. The others are of no use in Fortran.
    split("lmx_note lmx_last_error lmx_is_error lmx_strerror lmx_free_async lmx_is_held lmx_wait " \
          "lmx_clock lmx_clock_merge lmx_return_next_error lmx_unread_results", words)
    for (i in words)
        left_out[words[i]] = 1

    kind["int"] = kind["lmx_stat"] = "integer(c_int)"
    kind["text"] = "type(c_ptr)"
    kind["double"] = "real(c_double)"
    kind["size_t"] = "integer(c_size_t)"
    kind["uint64_t"] = "integer(c_int64_t)"
}

# ---- The header ----

NR == FNR && /^ +LMX_[A-Z_]+ = [0-9]+,/ {
    declare("integer, parameter, public :: " $1 " = " ($3 + 0))
}

NR == FNR && /^typedef struct lmx_[a-z_]+ lmx_[a-z_]+;/ {
    handles[++handle_count] = $3
    is_handle[$3] = 1
    declare("type, public :: " $3 "\n    type(c_ptr), private :: c = c_null_ptr\n  end type")
}

NR == FNR && /^[a-z].*[ *]lmx_[a-z0-9_]+\(/ {
    prototype = $0
    while (prototype !~ /;/ && (getline more) > 0)
        prototype = prototype " " more
    read_prototype(prototype)
    if (!(name in left_out))
        add_function()
}

# ---- The frame ----

NR == FNR { next }
$1 == "@DECLARATIONS@" { printf "%s", declarations; next }
$1 == "@C_FUNCTIONS@" { printf "%s", c_functions; next }
$1 == "@PROCEDURES@" { printf "%s", procedures; next }
{ print }

function declare(line) {
    declarations = declarations "  " line "\n"
}

function fail(why) {
    print "fortran.awk: " name " " why "; teach it that, or add the function to `left_out`" | "cat >&2"
    exit 1
}

# Sets `name`, `result` and `count`, and for each parameter `types` and `names`. A type is written
# without spaces or `const`, as in "lmx_mutex**"; `is_const` says whether it had one.
function read_prototype(text,    parts, parameters, i) {
    split(text, parts, /[()]/)
    match(parts[1], /lmx_[a-z0-9_]+$/)
    name = substr(parts[1], RSTART)
    result = substr(parts[1], 1, RSTART - 1)
    sub(/const char *\*/, "text", result)
    gsub(/ /, "", result)
    count = parts[2] == "void" ? 0 : split(parts[2], parameters, ",")
    takes_comm = takes_any_lock = takes_array = 0
    for (i = 1; i <= count; i++) {
        match(parameters[i], /[a-z_.]+$/)
        names[i] = substr(parameters[i], RSTART)
        types[i] = substr(parameters[i], 1, RSTART - 1)
        is_const[i] = types[i] ~ /const/
        gsub(/const| /, "", types[i])
        takes_comm += (types[i] == "MPI_Comm")
        takes_any_lock += (types[i] == "void*" && names[i] == "lock")
        takes_array += is_length(types[i], names[i])
    }
}

function is_length(type, x) {
    return type == "int" && (x == "count" || x ~ /^max_/)
}

# One Fortran name stands for several procedures if a parameter can have several types.
function add_function(    short, specifics, i, lock) {
    if (!(result in kind))
        fail("returns a type that is not known")
    short = substr(name, length("lmx_") + 1)
    if (takes_comm) {
        specifics = add_procedure(short, "integer") add_procedure(short "_f08", "type(MPI_Comm)")
    } else if (takes_any_lock) {
        for (i = 1; i <= handle_count; i++) {
            lock = substr(handles[i], length("lmx_") + 1)
            if (lock != "cond")
                specifics = specifics add_procedure(lock "_" short, lock)
        }
    } else {
        add_procedure(name)
    }
    declare("public :: " name)
    if (takes_comm || takes_any_lock)
        declare("interface " name "\n" specifics "  end interface")

    # Each is spelt out, since gfortran 12 forgets `value` from the second call on when functions
    # share an abstract interface.
    c_functions = c_functions "    " kind[result] " function c_" short "(" c_names ") &\n" \
        "        bind(C, name=\"" (takes_comm ? "lmx_f_" short : name) "\")\n" \
        "      import\n" c_declarations "    end function\n"
}

# Adds a procedure that calls the C function, and returns its line for a generic interface.
# `variant` is the type of its communicator, or the kind of its lock.
function add_procedure(own_name, variant,    i, call, head, body) {
    own_names = own_declarations = arguments = c_names = c_declarations = before = after = ""
    for (i = 1; i <= count; i++)
        translate(types[i], names[i], is_const[i], variant)
    call = "c_" substr(name, length("lmx_") + 1) "(" arguments ")"

    if (result == "text") {
        head = "function"
        own_declarations = own_declarations "    character(:), allocatable :: " own_name "\n"
        body = own_name " = fortran_text(" call ")"
    } else if (result != "int" || name == "lmx_result") {
        head = kind[result] " function"
        body = own_name " = " call
    } else {
        # After a call that tries or has a time limit, the caller must look at the result.
        own("integer, " (name ~ /_(try|timed)/ ? "" : "optional, ") "intent(out)", "ierror")
        head = "subroutine"
        body = "call report(" call ", ierror)"
    }
    procedures = procedures "\n  " head " " own_name "(" own_names ")\n" own_declarations before \
        "    " body "\n" after "  end " (head == "subroutine" ? head : "function") "\n"
    return "    module procedure " own_name "\n"
}

# For one parameter of the C function: what the Fortran caller gives (`own`), and what is passed
# to C for it (`pass`). Every array is as long as `count` or `max_...` says, so Fortran leaves that out.
function translate(type, x, is_constant, variant,    handle, intent) {
    handle = type
    sub(/\*+$/, "", handle)
    intent = is_constant ? "in" : name ~ /_free/ ? "inout" : "out"
    if (is_length(type, x)) {
        pass("size(" array_name() ")", "integer(c_int), value", x)
    } else if (type in kind) {
        own((kind[type] == kind["int"] ? "integer" : kind[type]) ", intent(in)", x)
        pass(x, kind[type] ", value", x)
    } else if (type == "MPI_Comm") {
        own(variant ", intent(in)", x)
        pass(x (variant == "integer" ? "" : "%MPI_VAL"), "integer(c_int), value", x)
    } else if (type == "char*" && is_constant) {
        own("character(*), intent(in)", x)
        pass("c_text(" x ")", "character(kind=c_char)", x, "(*)")
    } else if (type == "void*" && x == "lock") {
        own("type(lmx_" variant "), intent(in)", variant)
        pass(variant "%c", "type(c_ptr), value", x)
    } else if (type == "void*" && x == "data") {
        own("type(*), target", x, "(..)")
        pass("address_of(" x ")", "type(c_ptr), value", x)
    } else if ((handle in is_handle) && type == handle "*") {
        own("type(" handle "), intent(in)", x)
        pass(x "%c", "type(c_ptr), value", x)
    } else if (handle in is_handle) {
        own("type(" handle "), intent(" intent ")", x, takes_array ? "(:)" : "")
        pass(x "%c", "type(c_ptr)", x, takes_array ? "(*)" : "")
    } else if (type == "int*" && x == "count") {
        own("integer(c_int), intent(out)", x)
        pass(x, "integer(c_int)", x)
    } else if (type == "int*" && takes_array) {
        own("integer(c_int), intent(" intent ")", x, "(:)")
        pass(x, "integer(c_int)", x, "(*)")
    } else if (type == "int*") {
        # A single int that C fills in is a yes or a no.
        own("logical, intent(out)", x)
        own_declarations = own_declarations "    integer(c_int) :: c_" x "\n"
        before = before "    c_" x " = 0\n"
        pass("c_" x, "integer(c_int)", x)
        after = after "    " x " = c_" x " /= 0\n"
    } else {
        fail("has a parameter of a type that is not known, `" x "`")
    }
}

function array_name(    i) {
    for (i = 1; i <= count; i++)
        if (types[i] ~ /\*\*$|^int\*$/)
            return names[i]
    fail("has a `count`, but no array of a known type")
}

function own(type, x, shape) {
    own_names = joined(own_names, x)
    own_declarations = own_declarations "    " type " :: " x shape "\n"
}

function pass(argument, type, x, shape) {
    arguments = joined(arguments, argument)
    c_names = joined(c_names, x)
    c_declarations = c_declarations "      " type " :: " x shape "\n"
}

function joined(list, item) {
    return list == "" ? item : list ", " item
}

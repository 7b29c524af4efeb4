#include "bench.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const char usage[] =
    "usage: mpirun -n N lmx-bench [OPTIONS]\n"
    "Measures locks in interleaved rounds, and checks that they exclude. N is at least 2.\n\n"
    "  --locks A,B,...       specs; winlock, mcs and armci, or peers for those three; trl and\n"
    "                        fcntl, which lock ranges; ours for all of libmutex's that need no\n"
    "                        window; or none, for no lock (default: peers,ours)\n"
    "  --progress MODE       manual (the default), thread or both; for libmutex's locks\n"
    "  --measure A,B,...     any of latency, load, cpu, busy, waiting-rank, busy-thread, guarded,\n"
    "                        table, sharing, counter, ranges, large, create and kill (default:\n"
    "                        latency,load,cpu); kill is for the first lock, and needs\n"
    "                        mpirun --with-ft ulfm\n"
    "  --section US          microseconds inside (default: 5); exp:US is exponential with that "
    "mean\n"
    "  --think US            the same, between an exit and the next request (default: 0)\n"
    "  --rounds R            figures are medians over these (default: 5)\n"
    "  --window SECONDS      of one measurement; three times that under load (default: 0.04)\n"
    "  --long-wait SECONDS   over which CPU use is measured (default: 0.3)\n"
    "  --csv                 print CSV, not a table\n";

static char message[256];

static const char *complain(const char *option, const char *wanted, const char *given)
{
    snprintf(message, sizeof message, "%s takes %s, not \"%.64s\"", option, wanted, given);
    return message;
}

static bool read_number(const char *text, double least, double most, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && *number >= least && *number <= most;
}

static bool read_duration(const char *text, duration *d)
{
    d->exponential = strncmp(text, "exp:", 4) == 0;
    bool valid = read_number(text + (d->exponential ? 4 : 0), 0, 1e7, &d->mean);
    d->mean *= 1e-6;
    return valid;
}

static bool read_measures(char *list, unsigned *measures)
{
    static const char *const names[] = {
        "latency", "load",    "busy",   "cpu",  "waiting-rank", "busy-thread", "guarded",
        "table",   "sharing", "create", "kill", "counter",      "ranges",      "large"};
    *measures = 0;
    for (const char *word = strtok(list, ", "); word; word = strtok(NULL, ", ")) {
        int which = sizeof names / sizeof *names - 1;
        while (which >= 0 && strcmp(word, names[which]) != 0)
            which--;
        if (which < 0)
            return false;
        *measures |= 1U << which;
    }
    return *measures;
}

static void add(bench *b, const lock_kind *kind, const char *name, const char *progress,
                const char *theory)
{
    if (b->count++ >= MOST_CONTENDERS)
        return;
    contender *c = &b->contenders[b->count - 1];
    *c = (contender){.kind = kind, .progress = progress, .theory = theory ? theory : ""};
    snprintf(c->name, sizeof c->name, "%s", name);
}

static void add_ours(bench *b, const char *spec, const char *progress, const char *theory)
{
    if (strcmp(progress, "thread") != 0)
        add(b, &ours, spec, "manual", theory);
    if (strcmp(progress, "manual") != 0)
        add(b, &ours, spec, "thread", theory);
}

static bool starts_with_word(const char *text, const char *word)
{
    return strncasecmp(text, word, strlen(word)) == 0 && strchr(" ", text[strlen(word)]);
}

static void add_named(bench *b, const char *word, const char *progress)
{
    for (const lock_kind *peer = peers; peer->name; peer++)
        if (strcmp(word, "peers") == 0 || strcmp(word, peer->name) == 0)
            add(b, peer, peer->name, "", "");
    for (const lock_kind *peer = range_peers; peer->name; peer++)
        if (strcmp(word, peer->name) == 0)
            add(b, peer, word, "", "");
    if (strcmp(word, no_lock.name) == 0)
        add(b, &no_lock, word, "", "");
    for (const char *const *way = (const char *const[]){"default", "cohort", "one-sided", NULL};
         *way; way++)
        if (starts_with_word(word, *way) ||
            (strcmp(word, "ours") == 0 && strcmp(*way, "one-sided") != 0))
            add_ours(b, strcmp(word, "ours") == 0 ? *way : word, progress, "0 within a node");
    const lmx_algorithm *algorithm;
    for (int i = 0; (algorithm = lmx_algorithm_at(i)); i++) {
        bool named = starts_with_word(word, algorithm->name);
        if (algorithm->family != LMX_MUTEX || !(named || strcmp(word, "ours") == 0))
            continue;
        add_ours(b, named ? word : algorithm->name, progress, algorithm->theory);
    }
}

static const char *read_locks(bench *b, char *list, const char *progress)
{
    b->threads = strcmp(progress, "manual") != 0;
    if (b->threads && strcmp(progress, "thread") != 0 && strcmp(progress, "both") != 0)
        return complain("--progress", "manual, thread or both", progress);
    /* Some windows refuse MPI_THREAD_MULTIPLE, so the peers then run only if they are named. */
    char usual[] = "peers,ours";
    list = list ? list : b->threads ? strchr(usual, ',') : usual;
    for (const char *word = strtok(list, ","); word; word = strtok(NULL, ",")) {
        int before = b->count;
        add_named(b, word + strspn(word, " "), progress);
        if (b->count == before)
            return complain("--locks", "mutex algorithms, and peers that this build has", word);
    }
    return b->count < 1 || b->count > MOST_CONTENDERS ? "--locks takes from 1 to 64 locks" : NULL;
}

static const char *read_option(bench *b, int letter, char *value)
{
    double rounds;
    switch (letter) {
    case 's':
    case 't':
        return read_duration(value, letter == 's' ? &b->section : &b->think)
                   ? NULL
                   : complain(letter == 's' ? "--section" : "--think",
                              "microseconds, as in 20 or exp:20", value);
    case 'w':
    case 'W':
        return read_number(value, 0.001, 600, letter == 'w' ? &b->window : &b->long_wait)
                   ? NULL
                   : complain(letter == 'w' ? "--window" : "--long-wait",
                              "from 0.001 to 600 seconds", value);
    case 'm':
        return read_measures(value, &b->measures)
                   ? NULL
                   : "--measure takes any of latency, load, cpu, "
                     "busy, waiting-rank, busy-thread, guarded, "
                     "table, sharing, counter, ranges, large, create and kill";
    case 'r':
        if (!read_number(value, 1, MOST_ROUNDS, &rounds))
            return complain("--rounds", "a number from 1 to 99", value);
        b->rounds = (int)rounds;
        return NULL;
    case 'c': b->csv = true; return NULL;
    case 'h': return "";
    default:
        snprintf(message, sizeof message,
                 letter == ':' ? "%.64s needs a value" : "there is no option %.64s; see --help",
                 value);
        return message;
    }
}

const char *read_options(bench *b, int argc, char **argv)
{
    static const struct option known[] = {
        {"locks", required_argument, NULL, 'l'},
        {"progress", required_argument, NULL, 'p'},
        {"measure", required_argument, NULL, 'm'},
        {"section", required_argument, NULL, 's'},
        {"think", required_argument, NULL, 't'},
        {"rounds", required_argument, NULL, 'r'},
        {"window", required_argument, NULL, 'w'},
        {"long-wait", required_argument, NULL, 'W'},
        {"csv", no_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    char *locks = NULL;
    const char *progress = "manual", *failure = NULL;
    b->section.mean = 5e-6;
    b->window = 0.04;
    b->long_wait = 0.3;
    b->rounds = 5;
    b->measures = LATENCY | LOAD | CPU;
    while (!failure && optind < argc) {
        char *word = argv[optind];
        int letter = getopt_long(argc, argv, "+:h", known, NULL);
        if (letter == 'l')
            locks = optarg;
        else if (letter == 'p')
            progress = optarg;
        else
            failure = read_option(b, letter, letter != -1 && optarg ? optarg : word);
    }
    failure = failure ? failure : read_locks(b, locks, progress);
    return !failure && b->measures & KILL && b->contenders->kind != &ours
               ? "--measure kill needs one of libmutex's locks first, as in --locks default"
               : failure;
}

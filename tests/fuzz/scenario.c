/* Parses any bytes as a scenario, and runs and judges the small ones that pass. */
#include "language/parse.h"
#include "sim/expectations.h"
#include "sim/play.h"
#include "sim/rewind.h"
#include "verify/verify.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scenario s;
    lmx_error error;
    if (scenario_parse(&s, "fuzz", (const char *)data, size, (scenario_overrides){0}, &error) &&
        s.size <= 16) {
        world w;
        lmx_run run;
        if (world_simulate(&w, &s, &run, &error)) {
            run_verdict verdict;
            verify_run(&run, &verdict);
            check_expectations(&s, &run, w.expected_at, &verdict);
            verdict_free(&verdict);
        }
        world_close(&w);
        run_free(&run);
        scenario_rewind(&s, size % 64, &error);
    }
    scenario_free(&s);
    return 0;
}

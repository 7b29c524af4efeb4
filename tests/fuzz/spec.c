/* Parses any bytes as a spec. What passes must survive being written and read again. */
#include "core/spec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lmx_text text = {0}, written = {0};
    lmx_spec spec, again;
    lmx_error error;
    lmx_text_add_bytes(&text, data, size);
    if (lmx_spec_parse(&spec, text.at, size % 2 ? "maekawa quorums=grid" : NULL, &error)) {
        lmx_spec_format(&spec, &written);
        if (!lmx_spec_parse(&again, written.at, NULL, &error) ||
            again.algorithm != spec.algorithm || again.quorums != spec.quorums ||
            again.units != spec.units)
            abort();
    }
    lmx_text_free(&text);
    lmx_text_free(&written);
    return 0;
}

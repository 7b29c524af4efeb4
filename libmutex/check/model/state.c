/* Copying the system's state, and packing it into a few bytes. */
#include "check/model/model.h"

enum { MOST_BYTES_A_NUMBER = 10, COUNTERS = 5 };

system_state state_new(const model *m)
{
    return (system_state){.locals = lmx_allocate((size_t)m->size, sizeof(uint32_t))};
}

void state_copy(const model *m, system_state *to, const system_state *from)
{
    LMX_RESERVE(to->flights, from->flights.count + 1);
    system_state own = *to;
    *to = *from;
    to->locals = memcpy(own.locals, from->locals, (size_t)m->size * sizeof(uint32_t));
    to->flights.at = own.flights.at;
    to->flights.room = own.flights.room;
    for (size_t i = 0; i < from->flights.count; i++)
        to->flights.at[i] = from->flights.at[i];
}

void state_free(system_state *state)
{
    free(state->locals);
    free(state->flights.at);
}

/* Seven bits a byte. */
static char *put(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static uint64_t take(const unsigned char **at)
{
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        number |= (uint64_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80)
            return number;
    }
}

void state_pack(const model *m, const system_state *state, lmx_text *bytes)
{
    LMX_RESERVE(*bytes, ((size_t)m->size + state->flights.count + COUNTERS) * MOST_BYTES_A_NUMBER);
    char *at = put(bytes->at, state->drops);
    at = put(at, 2 * (uint64_t)state->crashes + state->noticed);
    at = put(at, state->last_entry.time);
    at = put(at, (uint64_t)state->last_entry.rank);
    for (int rank = 0; rank < m->size; rank++)
        at = put(at, state->locals[rank]);
    at = put(at, state->flights.count);
    for (size_t i = 0; i < state->flights.count; i++)
        at = put(at, state->flights.at[i]);
    bytes->count = (size_t)(at - bytes->at);
}

void state_unpack(const model *m, system_state *state, const unsigned char *bytes)
{
    state->drops = (uint32_t)take(&bytes);
    uint64_t crashes = take(&bytes);
    state->crashes = (uint32_t)(crashes / 2);
    state->noticed = crashes % 2;
    state->last_entry.time = take(&bytes);
    state->last_entry.rank = (int32_t)take(&bytes);
    for (int rank = 0; rank < m->size; rank++)
        state->locals[rank] = (uint32_t)take(&bytes);
    state->flights.count = 0;
    for (uint64_t count = take(&bytes); count > 0; count--)
        LMX_PUSH(state->flights, (uint32_t)take(&bytes));
}

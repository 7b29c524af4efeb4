#include "mpi/backend/idling.h"

enum { RESTS, WAKE_UP };

/* Each slow stop lasts 8 times as long as the one before. */
enum { SLOW_STOPS = 3, GROWTH_SHIFT = 3 };
#define FIRST_SLOW_STOP (20 * LMX_MICROSECOND)

static void send(lmx_port *port, int to, int type)
{
    lmx_port_send(port, to,
                  &(lmx_packet){{.type = type},
                                .flags = LMX_ABOUT_RESTING,
                                .pauses = type == RESTS ? LMX_BACKGROUND : 0});
}

static void wake_here(lmx_idling *idling, lmx_port *port)
{
    if (!idling->rests_here)
        return;
    idling->rests_here = false;
    idling->pauses = 0;
    lmx_port_set_timer(port, lmx_now());
}

static void begin_pause(lmx_idling *idling, lmx_port *port, int ranks)
{
    int64_t slow_stops = (int64_t)idling->pauses - ranks;
    idling->rests_here = idling->starts_here || slow_stops >= SLOW_STOPS;
    if (idling->rests_here && !idling->starts_here)
        send(port, LMX_EVERYONE_ELSE, RESTS);
    lmx_port_set_timer(port, idling->rests_here ? LMX_NEVER
                             : slow_stops < 0
                                 ? lmx_now()
                                 : lmx_now() + (FIRST_SLOW_STOP << GROWTH_SHIFT * slow_stops));
}

void lmx_idling_start(lmx_idling *idling, const lmx_port *port, int first)
{
    bool is_first = first == port->owner->comm->rank;
    *idling = (lmx_idling){.resting_at = is_first ? LMX_NOBODY : first, .starts_here = is_first};
}

void lmx_idling_update(lmx_idling *idling, lmx_port *port, const lmx_process *process, bool pauses)
{
    if (pauses)
        begin_pause(idling, port, process->size);
    idling->starts_here = false;
    if (process->phase != LMX_WAITING)
        return;
    wake_here(idling, port);
    if (idling->resting_at != LMX_NOBODY)
        send(port, idling->resting_at, WAKE_UP);
    idling->resting_at = LMX_NOBODY;
}

/* Notices from two ranks may come in either order, and there may be two tokens. So the later one
 * cannot simply replace the earlier. */
void lmx_idling_receive(lmx_idling *idling, lmx_port *port, const lmx_packet *packet)
{
    int from = packet->message.from;
    if (packet->message.type == WAKE_UP)
        wake_here(idling, port);
    else if (idling->resting_at != from)
        idling->resting_at = idling->resting_at == LMX_NOBODY ? from : LMX_EVERYONE_ELSE;
}

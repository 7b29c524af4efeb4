/* Plain messages, to show happened-before and logical clocks (Leslie Lamport, 1978).
 *
 * Each step adds one to a process's clock, and a receive first catches up with the clock in the
 * message. So if one event happened before another, its clock is smaller. The converse is false,
 * which is what vector clocks mend. The core keeps the clock; this only explains it. */
#include <libmutex/algorithm.h>

enum { MESSAGE };

static size_t state_size(const lmx_process *self)
{
    return 0;
}

static void work(lmx_process *self, void *memory, int to)
{
    lmx_explain(self, "sending is one tick, and the message carries the new time");
    lmx_send(self, to, MESSAGE);
}

static void receive(lmx_process *self, void *memory, const lmx_message *message)
{
    unsigned long long sent = message->clock, now = self->clock;
    if (now == sent + 1)
        lmx_explain(self, "it cannot arrive before it was sent, so the clock goes to %llu + 1",
                    sent);
    else
        lmx_explain(self, "its own %llu is already past that, so it just ticks", now - 1);
}

static void describe_message(lmx_process *self, const lmx_message *message)
{
    lmx_show_number(self, "timestamp", (int64_t)message->clock);
}

static const lmx_message_type messages[] = {
    [MESSAGE] = {"MESSAGE", "carries nothing but the sender's clock"},
    {0},
};

const lmx_algorithm lmx_lamport_clocks = {
    .version = LMX_ALGORITHM_VERSION,
    .name = "lamport-clocks",
    .summary = "Plain messages: a receive moves the clock past that of the send.",
    .family = LMX_CLOCKS,
    .traits = LMX_READS_CLOCK,
    .messages = messages,
    .theory = "one for each send",
    .state_size = state_size,
    .work = work,
    .receive = receive,
    .describe_message = describe_message,
};

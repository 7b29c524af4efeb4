/* What the locks promise, with no code of theirs. */
#include "seeded/seeded.h"

static bool is_dead(int who)
{
    return around->is_dead[who / MOST_THREADS];
}

static int deaths(void)
{
    int count = 0;
    for (int other = 0; other < size; other++)
        count += around->is_dead[other];
    return count;
}

static bool clash(wish a, wish b)
{
    bool are_apart = a.count && (a.first >= b.first + b.count || b.first >= a.first + a.count);
    return !are_apart && (a.writes || b.writes || a.group != b.group);
}

static void meet(const model *m, actor *asker, const actor *other, bool are_siblings)
{
    wish theirs = other->is_releasing ? other->had : other->wanted;
    asker->rival_units += theirs.units;
    asker->has_rival |= are_siblings || clash(asker->wanted, theirs) ||
                        (m->capacity && asker->rival_units + asker->wanted.units > m->capacity);
}

void model_asks(model *m, int who, wish wanted, bool will_not_wait)
{
    actor *own = &m->actors[who];
    *own = (actor){ASKS, wanted, will_not_wait};
    for (int other = 0; other < MOST_ACTORS; other++) {
        if (other == who || m->actors[other].stage == AWAY)
            continue;
        bool are_siblings = other / MOST_THREADS == who / MOST_THREADS && !wanted.count;
        meet(m, own, &m->actors[other], are_siblings);
        meet(m, &m->actors[other], own, are_siblings);
    }
}

void model_gives_up(model *m, int who, int code)
{
    const actor *own = &m->actors[who];
    CHECK(own->will_not_wait, "a call that has no time limit gave %d", code);
    CHECK(code == LMX_TIMED_OUT || own->has_rival || (m->has_stale_request && own->rival_units),
          "a try was refused although nothing was in its way");
    m->has_stale_request = true;
    m->actors[who].stage = AWAY;
}

static void check_company(model *m, int who, const int *items)
{
    const actor *own = &m->actors[who];
    int units = own->wanted.units;
    for (int other = 0; other < MOST_ACTORS; other++) {
        actor *a = &m->actors[other];
        if (a->stage == INSIDE && is_dead(other) && a->wanted.writes) {
            m->owes_news = true;
            a->stage = LEAVES;
        }
        if (a->stage != INSIDE || is_dead(other))
            continue;
        CHECK(!clash(own->wanted, a->wanted), "%d is let in beside %d", who, other);
        units += a->wanted.units;
        for (int i = 0; items && i < own->wanted.units * a->wanted.units; i++)
            CHECK(items[i % own->wanted.units] != a->items[i / own->wanted.units],
                  "an item is given out twice");
    }
    CHECK(!m->capacity || units <= m->capacity, "%d units are held, of %d", units, m->capacity);
}

void model_enters(model *m, int who, int code, const int *items, const long *value, uint64_t fence)
{
    actor *own = &m->actors[who];
    CHECK(code == LMX_OK || (deaths() && code == LMX_OWNER_DIED) ||
              (deaths() > 1 && code == LMX_DATA_LOST),
          "a call gave %d: %s", code, lmx_last_error());
    check_company(m, who, items);
    CHECK(code != LMX_OK || !m->owes_news, "a writer died inside, and the next holder is not told");
    m->owes_news &= !own->wanted.writes;
    CHECK(!fence || fence > m->fence, "the fence has not grown");
    m->fence = fence;
    CHECK(!value || *value == m->stored || *value == m->storing || code == LMX_DATA_LOST,
          "the guarded value is %ld, and not %ld", *value, m->stored);
    if (value && (code != LMX_DATA_LOST || own->wanted.writes))
        m->stored = m->storing = *value;
    for (int i = 0; items && i < own->wanted.units; i++) {
        CHECK(items[i] >= 0 && items[i] < m->capacity, "there is no item %d", items[i]);
        own->items[i] = items[i];
    }
    own->stage = INSIDE;
}

void model_will_release(model *m, int who, wish keeps, const long *value)
{
    actor *own = &m->actors[who];
    if (value) {
        m->storing = *value;
        m->stored = around->may_die ? m->stored : *value; /* only a death can undo it */
    }
    own->is_releasing = true;
    own->had = own->wanted;
    own->wanted = keeps;
    own->stage = keeps.units ? INSIDE : LEAVES;
}

void model_has_released(model *m, int who, const long *value)
{
    actor *own = &m->actors[who];
    if (value && m->storing == *value)
        m->stored = *value;
    own->is_releasing = false;
    own->stage = own->stage == LEAVES ? AWAY : own->stage;
}

bool model_has_impatient_caller(const model *m)
{
    for (int who = 0; who < MOST_ACTORS; who++)
        if (m->actors[who].stage == ASKS && m->actors[who].will_not_wait && !is_dead(who))
            return true;
    return false;
}

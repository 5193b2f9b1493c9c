#include "replica/place.h"

#define MAX_EVICTIONS 20000

typedef struct {
  uint32_t length, home, other, next;
} entry;

typedef struct {
  uint32_t used, count, first;
} bucket;

typedef struct {
  uint32_t waiting, started;
  uint32_t homeless;  /* Evicted entries that wait. They are at the front of the list. */
  uint32_t evictions; /* These are counted from the last entry's first turn. */
  uint32_t random;
} state;

_Static_assert(sizeof(entry) == HX_PLACE_ENTRY_WORDS * sizeof(uint32_t), "an entry is its words");
_Static_assert(sizeof(bucket) == HX_PLACE_BUCKET_WORDS * sizeof(uint32_t), "a bucket is its words");
_Static_assert(sizeof(state) == HX_PLACE_PROGRESS_WORDS * sizeof(uint32_t), "the progress is its words");

/* A linear congruential generator is enough, because it only has to keep the evictions out of a cycle. */
static uint32_t random_below(state *s, uint32_t bound) {
  s->random = s->random * 1664525 + 1013904223;
  return (uint32_t)((uint64_t)s->random * bound >> 32);
}

/* Moves a random entry from a bucket to the front of those that wait. Returns the steps taken, or 0 for a bad list. */
static size_t evict(state *s, bucket *from, entry *entries, size_t count) {
  if (from->count == 0 || from->count > count) return 0;
  const uint32_t rank = random_below(s, from->count);
  uint32_t *link = &from->first;
  for (uint32_t i = 0;; i++) {
    if (*link == 0 || *link > count) return 0;
    if (i == rank) break;
    link = &entries[*link - 1].next;
  }
  const uint32_t number = *link;
  entry *evicted = &entries[number - 1];
  *link = evicted->next;
  from->used -= evicted->length;
  from->count--;
  evicted->next = s->waiting;
  s->waiting = number;
  s->homeless++;
  s->evictions++;
  return (size_t)rank + 1;
}

int hx_place_vartime(uint32_t *progress, uint32_t *entry_words, size_t count, uint32_t *bucket_words,
                     size_t bucket_count, uint32_t bucket_len, size_t steps) {
  state *s = (state *)progress;
  entry *entries = (entry *)entry_words;
  bucket *buckets = (bucket *)bucket_words;

  for (size_t done = 0; s->waiting != 0; done++) {
    if (done >= steps) return HX_PLACE_MORE;
    const uint32_t number = s->waiting;
    if (number > count) return HX_INVALID;
    entry *e = &entries[number - 1];
    if (e->home >= bucket_count || e->other >= bucket_count || e->length > bucket_len) return HX_INVALID;
    s->waiting = e->next;
    if (s->homeless > 0) {
      s->homeless--;
    } else {
      s->started++;
      s->evictions = 0;
    }

    /* With no room in either, an evicted entry moves on, and does not undo its own eviction. */
    const uint32_t most_used = bucket_len - e->length, home = e->home;
    if (buckets[e->other].used < buckets[home].used || buckets[home].used > most_used) {
      e->home = e->other;
      e->other = home;
    }
    bucket *into = &buckets[e->home];
    while (into->used > most_used) {
      if (s->evictions >= MAX_EVICTIONS) return HX_PLACE_STUCK;
      const size_t taken = evict(s, into, entries, count);
      if (taken == 0) return HX_INVALID;
      done += taken;
    }
    e->next = into->first;
    into->first = number;
    into->used += e->length;
    into->count++;
  }
  return HX_PLACE_DONE;
}

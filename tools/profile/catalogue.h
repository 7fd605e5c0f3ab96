/* The cards that lanewise knows, from data/cards and data/specifications.json, and the tables of
 * architectures and types of memory. */
#pragma once

#include "profile/architecture.h"
#include "profile/memory_type.h"
#include "profile/names.h"
#include "profile/profile.h"

#include <assert.h>

enum { MOST_LISTED_CARDS = 512 };

typedef struct {
    profile profile;
    const char *vendor;
    LIST_OF(card_name) names; /* its id, its device's name, and then its aliases */
} listed_card;

typedef struct {
    arena *arena;
    LIST_OF(listed_card) cards;
    architecture_table architectures;
    memory_type_list memory_types;
} catalogue;

/* The caller closes it, even after a failure. */
lw_status catalogue_open(catalogue *all);
void catalogue_close(catalogue *all);

/* An empty profile with that id, for the loaders. */
static inline profile *catalogue_add(catalogue *all, const char *id) {
    assert(all->cards.count < MOST_LISTED_CARDS);
    profile *added = &all->cards.items[all->cards.count++].profile;
    record_clear(&profile_type, added);
    added->arena = all->arena;
    added->id = id;
    return added;
}

/* What --card names: a card of the catalogue, an architecture, or a saved profile. */
#pragma once

#include "profile/architecture.h"

typedef struct {
    char name[128];
    architecture rules;
} card;

/* NULL gives the default architecture. An unknown name's error suggests the nearest. */
lw_status card_find(const char *name, card *found);

#include "profile/catalogue.h"

#include "base/embedded.h"
#include "formats/json_reader.h"
#include "profile/specification.h"

#include <string.h>

#define FOLDER "data/cards/"

/* A card's id is its file's name, whatever the file says. */
static lw_status add_file(catalogue *all, const char *path) {
    json *document;
    const char *file = path + strlen(FOLDER),
               *id = arena_extend(all->arena, file, strlen(file) - strlen(".json"), 1);
    TRY(json_embedded(path, &document));
    profile *added = catalogue_add(all, id);
    lw_status status =
        record_read(&(record_reader){path, all->arena}, &profile_type, document, added);
    added->id = id;
    json_object_put(document);
    return status;
}

static void index_names(const catalogue *all, listed_card *listed) {
    const profile *p = &listed->profile;
    *LIST_ADD(all->arena, listed->names) = card_name_of(p->id);
    *LIST_ADD(all->arena, listed->names) = card_name_of(p->device.name);
    EACH(alias, p->aliases)
        *LIST_ADD(all->arena, listed->names) = card_name_of(*alias);
    listed->vendor = listed->names.items[1].vendor;
    EACH(entry, all->architectures.entries)
        if (p->device.architecture && strcmp(entry->rules.name, p->device.architecture) == 0)
            listed->vendor = entry->rules.vendor;
}

lw_status catalogue_open(catalogue *all) {
    *all = (catalogue){.arena = arena_create()};
    all->cards.items = arena_allocate(all->arena, MOST_LISTED_CARDS, sizeof(listed_card));
    TRY(architectures_load(all->arena, &all->architectures));
    TRY(memory_types_load(all->arena, &all->memory_types));
    for (const embedded_file *file = embedded_files; file->path; file++)
        if (strncmp(file->path, FOLDER, strlen(FOLDER)) == 0) TRY(add_file(all, file->path));
    TRY(add_specified_cards(all));
    EACH(listed, all->cards)
        index_names(all, listed);
    return LW_OK;
}

void catalogue_close(catalogue *all) {
    arena_release(all->arena);
}

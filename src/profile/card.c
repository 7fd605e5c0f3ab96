#include "profile/card.h"

#include "base/embedded.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define CATALOGUE "data/cards/"

static lw_status take_profile(const json *architectures, const char *source, const json *profile,
                              card *found) {
    const json *device = json_member(profile, "device");
    const char *name = json_text(device, "name"), *rules = json_text(device, "architecture");
    if (json_number(profile, "schema") > 1)
        return FAIL(LW_ERROR_INPUT, "%s was saved by a later lanewise", source);
    if (!name)
        return FAIL(LW_ERROR_INPUT, "%s is not a profile: save one with lanewise probe --json",
                    source);
    if (!rules || !architecture_find(architectures, rules, &found->rules))
        return FAIL(LW_ERROR_INPUT,
                    "%s is of a device whose rules lanewise does not have: give an architecture, "
                    "such as sm_90 or cdna3",
                    source);
    snprintf(found->name, sizeof found->name, "%s", name);
    for (char *c = found->name; *c; c++)
        if (iscntrl((unsigned char)*c)) *c = '?';
    return LW_OK;
}

static size_t edit_distance(const char *a, const char *b) {
    size_t row[sizeof(plain_name)], length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t cheapest = min_u64(min_u64(row[j], row[j - 1]) + 1, diagonal + (*a != b[j - 1]));
            diagonal = row[j];
            row[j] = cheapest;
        }
    }
    return row[length];
}

typedef struct {
    plain_name wanted;
    char name[sizeof(plain_name)];
    size_t distance;
} nearest_name;

static size_t offer(nearest_name *nearest, const char *name) {
    size_t distance = edit_distance(nearest->wanted.text, plain_name_of(name).text);
    if (distance < nearest->distance) {
        nearest->distance = distance;
        snprintf(nearest->name, sizeof nearest->name, "%s", name);
    }
    return distance;
}

static lw_status search_catalogue(const json *architectures, const char *name, card *found) {
    nearest_name nearest = {plain_name_of(name), "", SIZE_MAX};
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (strncmp(file->path, CATALOGUE, strlen(CATALOGUE)) != 0) continue;
        char stem[sizeof(plain_name)];
        snprintf(stem, sizeof stem, "%.*s", (int)strcspn(file->path + strlen(CATALOGUE), "."),
                 file->path + strlen(CATALOGUE));
        json *profile;
        TRY(json_parse(file->path, file->text, strlen(file->text), &profile));
        bool matches = offer(&nearest, stem) == 0 ||
                       offer(&nearest, json_text(json_member(profile, "device"), "name")) == 0;
        lw_status status =
            matches ? take_profile(architectures, file->path, profile, found) : LW_OK;
        json_object_put(profile);
        if (matches) return status;
    }
    json_object_object_foreach(json_member(architectures, "architectures"), key, entry) {
        (void)entry;
        offer(&nearest, key);
    }
    return FAIL(LW_ERROR_INPUT,
                "'%s' is no card, architecture or file. The nearest name is %s; an architecture is "
                "written sm_86 or rdna3",
                name, nearest.name);
}

static lw_status find_in(const json *architectures, const char *name, card *found) {
    bool is_path =
        name && (strchr(name, '/') || strcasestr(name, ".json") || strcmp(name, "-") == 0);
    if (!is_path && architecture_find(architectures, name, &found->rules)) {
        snprintf(found->name, sizeof found->name, "%s", found->rules.name);
        return LW_OK;
    }
    if (!name) return FAIL(LW_ERROR_SYSTEM, "this build has no default architecture");
    if (!is_path) {
        lw_status status = search_catalogue(architectures, name, found);
        if (status != LW_ERROR_INPUT || access(name, F_OK) != 0) return status;
    }
    json *profile;
    TRY(json_load(name, &profile));
    lw_status status = take_profile(architectures, name, profile, found);
    json_object_put(profile);
    return status;
}

lw_status card_find(const char *name, card *found) {
    json *architectures;
    TRY(architectures_load(&architectures));
    lw_status status = find_in(architectures, name, found);
    json_object_put(architectures);
    return status;
}

#include "binary/load_map.h"

#include "util/text.h"

/* A file that is loaded already, under any name, is not loaded again. */
static const struct object *admit(struct load_map *link, const struct object *object)
{
    struct arena *arena = link->loader->arena;

    if (object->elf->state != ELF_USABLE)
        return object;
    vec_each (loaded, &link->objects)
        if ((*loaded)->elf == object->elf)
            return *loaded;
    vec_push(arena, &link->objects, object);
    if (object->elf->soname && !map_get(&link->names, object->elf->soname))
        map_put(arena, &link->names, object->elf->soname, object);
    return object;
}

/* A name that a loaded object answers to is never searched for. */
static const struct object *resolve(struct load_map *link, const char *name,
                                    const struct object *requester)
{
    const struct object *object = map_get(&link->names, name);

    if (object || !(object = loader_find(link->loader, name, requester)))
        return object;
    object = admit(link, object);
    if (object->elf->state == ELF_USABLE && !strchr(name, '$'))
        map_put(link->loader->arena, &link->names, name, object);
    return object;
}

static void follow_dependencies(struct load_map *link)
{
    while (link->finished < link->objects.count) {
        const struct object *object = link->objects.items[link->finished++];

        vec_each (name, &object->elf->needed)
            vec_push(link->loader->arena, &link->dependencies,
                     (struct dependency){object, *name, resolve(link, *name, object)});
    }
}

struct load_map load_map_new(struct loader *loader)
{
    return (struct load_map){loader};
}

static void load_preloads(struct load_map *link, const struct object *program)
{
    vec_each (name, &link->loader->preloads) {
        const struct object *found = loader_find(link->loader, *name, program);

        if (found) {
            struct object *preload = loader_open(link->loader, found->path);

            preload->route = ROUTE_PRELOAD;
            preload->requester = program;
            admit(link, preload);
        }
    }
}

const struct object *load_map_load(struct load_map *link, const struct object *object)
{
    bool first = link->objects.count == 0;

    object = admit(link, object);
    if (first)
        load_preloads(link, object);
    follow_dependencies(link);
    return object;
}

const struct object *link_open(struct load_map *link, const char *name,
                               const struct object *requester)
{
    const struct object *provider = resolve(link, name, requester);

    follow_dependencies(link);
    return provider;
}

const char *link_missing_version(const struct dependency *dependency)
{
    const struct object *provider = dependency->provider;

    /* A library that defines no versions at all draws only a warning. */
    if (!provider || provider->elf->versions.count == 0)
        return NULL;
    vec_each (need, &dependency->requester->elf->needs)
        if (!need->weak && text_equal(need->library, dependency->name) &&
            !strings_has(&provider->elf->versions, need->version))
            return need->version;
    return NULL;
}

#include "binary/load_map.h"

#include "util/text.h"

/* A file that is loaded already, under any name, is not loaded again. */
static const struct object *admit(struct load_map *map, const struct object *object)
{
    struct arena *arena = map->loader->arena;

    if (object->elf->state != ELF_USABLE)
        return object;
    vec_each (loaded, &map->objects)
        if ((*loaded)->elf == object->elf)
            return *loaded;
    vec_push(arena, &map->objects, object);
    if (object->elf->soname && !map_get(&map->names, object->elf->soname))
        map_put(arena, &map->names, object->elf->soname, object);
    return object;
}

/* A name that a loaded object answers to is never searched for. */
static const struct object *resolve(struct load_map *map, const char *name,
                                    const struct object *requester)
{
    const struct object *object = map_get(&map->names, name);

    if (object || !(object = loader_find(map->loader, name, requester)))
        return object;
    object = admit(map, object);
    if (object->elf->state == ELF_USABLE && !strchr(name, '$'))
        map_put(map->loader->arena, &map->names, name, object);
    return object;
}

static void follow_dependencies(struct load_map *map)
{
    while (map->finished < map->objects.count) {
        const struct object *object = map->objects.items[map->finished++];

        vec_each (name, &object->elf->needed)
            vec_push(map->loader->arena, &map->dependencies,
                     (struct dependency){.requester = object,
                                         .name = *name,
                                         .provider = resolve(map, *name, object)});
    }
}

struct load_map load_map_new(struct loader *loader)
{
    return (struct load_map){loader};
}

static void load_preloads(struct load_map *map, const struct object *program)
{
    vec_each (name, &map->loader->preloads) {
        const struct object *found = loader_find(map->loader, *name, program);

        if (found) {
            struct object *preload = loader_open(map->loader, found->path);

            preload->route = ROUTE_PRELOAD;
            preload->requester = program;
            admit(map, preload);
        }
    }
}

const struct object *load_map_load(struct load_map *map, const struct object *object)
{
    bool first = map->objects.count == 0;

    object = admit(map, object);
    if (first)
        load_preloads(map, object);
    follow_dependencies(map);
    return object;
}

const struct object *load_map_open(struct load_map *map, const char *name,
                                   const struct object *requester)
{
    const struct object *provider = resolve(map, name, requester);

    follow_dependencies(map);
    return provider;
}

const char *dependency_missing_version(const struct dependency *dependency)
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

#include "source/redist/manifest.h"

#include "catalog/product.h"
#include "net/url.h"
#include "util/map.h"
#include "util/path.h"

#include <string.h>

/* A platform holds either an archive's record, or one for each variant: "cuda12", "cuda13.3". */
static const json_t *find_record(struct arena *arena, json_t *builds, struct release release,
                                 bool *malformed)
{
    const char *key;
    json_t *value;

    *malformed = !json_is_object(builds);
    if (json_object_get(builds, "relative_path"))
        return builds;
    json_object_foreach (builds, key, value)
        *malformed = *malformed || !json_is_object(value);

    value = json_object_get(builds, arena_printf(arena, "cuda%u.%u", release.major, release.minor));
    return value ? value : json_object_get(builds, arena_printf(arena, "cuda%u", release.major));
}

/* Preview manifests have paths that begin with "../", and so may leave the source's root. */
static const char *path_in_mirror(struct arena *arena, const char *folder, const char *relative)
{
    return path_normalize(arena, arena_printf(arena, "/%s/%s", folder, relative)) + 1;
}

/* The name of the first member that is missing or wrong, or null. */
static const char *read_record(struct arena *arena, const json_t *record,
                               const struct manifest_place *place, struct package *package)
{
    const char *relative = json_text_at(record, "relative_path");
    const char *sha256 = json_text_at(record, "sha256");

    if (!package->version || !*package->version || text_has_control(package->version))
        return "version";
    if (!relative || *relative == '/' || text_has_control(relative) ||
        text_matches(path_name(relative), ". ..") || !*path_name(relative))
        return "relative_path";
    package->archive.url = url_join(arena, place->url, relative);
    package->archive.path = path_in_mirror(arena, place->folder, relative);
    if (!package->archive.url)
        return "relative_path";
    if (!sha256 || !digest_parse(sha256, &package->archive.sha256))
        return "sha256";
    return json_size_at(record, "size", &package->archive.size) ? NULL : "size";
}

static bool is_old_schema(json_t *component)
{
    const char *key;
    json_t *value;
    struct version version;

    json_object_foreach (component, key, value)
        if (version_parse(key, &version))
            return true;
    return false;
}

bool manifest_read(struct arena *arena, json_t *manifest, const struct manifest_place *place,
                   struct release release, enum platform platform, struct packages *packages,
                   struct error *err)
{
    size_t components = 0;
    const char *name;
    json_t *component;

    json_object_foreach (manifest, name, component) {
        json_t *builds = json_object_get(component, platform_redist_name(platform, release));
        bool malformed;

        components += json_is_object(component);
        if (is_old_schema(component))
            return error_set(err, ERROR_SOURCE, "it has the early schema, which gives no digests");
        if (!builds)
            continue;
        if (!package_name_is_plain(name))
            return error_set(err, ERROR_SOURCE, "a component's name is not a plain word");

        const json_t *record = find_record(arena, builds, release, &malformed);
        struct package package = {PACKAGE_REDIST, arena_strdup(arena, name),
                                  .version = json_copy_at(arena, component, "version")};
        const char *wrong = malformed ? "relative_path"
                            : record  ? read_record(arena, record, place, &package)
                                      : NULL;
        if (wrong)
            return error_set(err, ERROR_SOURCE, "%s has no valid \"%s\"", name, wrong);
        package.product = product_id_in_manifest(package.name);
        if (record)
            vec_push(arena, packages, package);
    }
    return components > 0 || error_set(err, ERROR_SOURCE, "it lists no components");
}

struct strings manifest_labels(struct arena *arena, const char *listing)
{
    struct strings labels = {0};
    struct map seen = {0};

    while ((listing = strstr(listing, "redistrib_"))) {
        listing += strlen("redistrib_");

        size_t length = strspn(listing, "0123456789.-abcdefghijklmnopqrstuvwxyz");
        char *label = arena_strndup(arena, listing, length);
        if (!text_matches(label, "[0-9]*.json"))
            continue;
        label[length - strlen(".json")] = '\0';
        if (map_add(arena, &seen, label))
            strings_push(arena, &labels, label);
    }
    return labels;
}

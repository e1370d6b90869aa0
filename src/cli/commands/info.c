#include "cli/project.h"
#include "cli/report.h"
#include "detect/detect.h"
#include "model/dependencies.h"
#include "net/url.h"
#include "solver/compiler.h"

#include <string.h>

/* The address that the archive came from, less its place in that source. */
static const char *source_of(struct arena *arena, const struct package *package)
{
    const char *url = url_display(arena, package->archive.url);
    const char *place = arena_printf(arena, "/%s", package->archive.path);
    const char *name = strrchr(url, '/');
    const size_t length = text_ends(url, place) ? strlen(url) - strlen(place)
                          : name                ? (size_t)(name - url)
                                                : strlen(url);

    url = arena_strndup(arena, url, length);
    return text_starts(url, "file:///") ? url + strlen("file://") : url;
}

static json_t *package_to_json(const struct session *session, const struct receipt *receipt,
                               const struct package *package)
{
    struct arena *arena = session->arena;
    const struct loan *loan = receipt_loan_for(receipt, package);
    const struct strings users = dependencies_users(arena, &receipt->plan, package);
    json_t *record = json_object();
    struct tree tree;

    json_put_text(record, "name", loan ? loan->name : package->name);
    json_put_text(record, "version", loan ? loan->version : package->version);
    if (!loan && cache_find(arena, &session->cache,
                            cache_tree_name(arena, package, receipt->plan.keep_static), &tree))
        json_put_size(record, "size", tree_size(&tree));
    else
        json_put(record, "size", json_null());
    json_put_size(record, "download_size", loan ? 0 : package->archive.size);
    json_put_text(record, "source", loan ? "the Python environment" : source_of(arena, package));
    json_put(record, "for", json_strings(&users));
    return record;
}

static void show_packages(struct cli *cli, const struct session *session,
                          const struct receipt *receipt)
{
    struct arena *arena = cli->arena;
    struct buffer table = buffer_new(arena);
    json_t *records = json_array();
    const char *source = NULL;

    vec_each (package, &receipt->plan.packages) {
        json_t *record = package_to_json(session, receipt, package);
        const struct strings users = dependencies_users(arena, &receipt->plan, package);
        const json_t *size = json_object_get(record, "size");

        if (!text_equal(source, json_text_at(record, "source")))
            buffer_printf(&table, "from %s\n", source = json_text_at(record, "source"));
        buffer_printf(&table, "  %s %s\t%7s  %s%s\n", json_text_at(record, "name"),
                      json_text_at(record, "version"),
                      json_is_integer(size) ? text_size(arena, (uint64_t)json_integer_value(size))
                                            : "",
                      users.count ? "for " : "", strings_join(arena, &users, ", "));
        json_push(records, record);
    }
    json_put(cli->document, "packages", records);
    cli_print(cli, "%s", console_columns(arena, table.text, "", ""));
}

static void show_rollback(struct cli *cli, const struct prefix *prefix)
{
    const struct plan *plan = &prefix->previous.receipt.plan;

    if (!prefix->previous.folder) {
        json_put(cli->document, "rollback", json_null());
        cli_print(cli, "Rollback: none\n");
        return;
    }

    const struct strings components = specs_texts(cli->arena, &plan->components);
    const uint64_t size = generation_size(&prefix->previous, &prefix->current);
    json_t *record = json_object();
    json_put_text(record, "release", release_text(cli->arena, plan->release));
    json_put(record, "components", json_strings(&components));
    json_put_size(record, "size", size);
    json_put(cli->document, "rollback", record);
    cli_print(cli, "Rollback: CUDA %s (%s), which keeps %s more\n",
              release_text(cli->arena, plan->release), report_components(cli->arena, plan),
              text_size(cli->arena, size));
}

static bool run(struct cli *cli, struct error *err)
{
    AUTO(session) struct session session = {0};
    struct prefix prefix;

    if (!cli_open_session(cli, cli_operand(cli, 0), HOST_PYTHON | SESSION_DIGESTS, &session, err) ||
        !cli_open_prefix(&session, ~(STATES(FOREIGN) | STATES(ABSENT)), &prefix, err))
        return false;

    const struct receipt *receipt = &prefix.current.receipt;
    const struct plan *plan = &receipt->plan;
    json_t *summary = report_prefix_json(cli->arena, &prefix);
    json_object_update(cli->document, summary);
    json_decref(summary);
    cli_print(cli, "CUDA %s (%s) in %s, %s\n", release_text(cli->arena, plan->release),
              report_components(cli->arena, plan), prefix.root,
              text_size(cli->arena, generation_size(&prefix.current, NULL)));
    if (report_owner(&prefix))
        cli_print(cli, "%s\n", report_owner(&prefix));
    show_packages(cli, &session, receipt);
    json_put_text(cli->document, "compiler", plan->compiler ? plan->compiler->cxx : NULL);
    cli_print(cli, "Host compiler: %s\n",
              plan->compiler ? compiler_text(cli->arena, plan->compiler) : "none");
    if (receipt->hosts.count)
        cli_print(cli, "Plans for: %zu host%s from --host\n", receipt->hosts.count,
                  receipt->hosts.count == 1 ? "" : "s");
    show_rollback(cli, &prefix);
    return true;
}

const struct command command_info = {
    "info",
    "[VERSION]",
    "Show what one prefix holds, and why",
    "Shows each package of a prefix with its version, its size, its source and the\n"
    "components that it is there for; the host compiler; and the rollback.",
    0,
    1,
    run,
};

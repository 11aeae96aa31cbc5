#include "gen/catalog.h"

#include "gen/script.h"
#include "gen/template_files.h"

struct Catalog {
    Script *script;
    char *folder; // of the user's files, if they came from one
    json_t *user_files;
    json_t *contents;
};

static gboolean begins_with_user_file(const Catalog *catalog, const char *message) {
    g_autofree char *file = g_strndup(message, strcspn(message, ":"));
    return json_object_get(catalog->user_files, file) != NULL;
}

json_t *catalog_call(Catalog *catalog, const char *file, const char *function, json_t *arguments,
                     GError **error) {
    GError *cause = NULL;
    json_t *result = script_call(catalog->script, file, function, arguments, &cause);
    if (cause && catalog->folder && begins_with_user_file(catalog, cause->message))
        g_prefix_error(&cause, "%s%s", catalog->folder,
                       g_str_has_suffix(catalog->folder, "/") ? "" : "/");
    if (cause)
        g_propagate_error(error, cause);
    return result;
}

static gboolean add_all(Catalog *catalog, json_t *files, const char *folder, const char *function,
                        GError **error) {
    const char *path;
    json_t *text;
    json_object_foreach(files, path, text) {
        if (!g_str_has_prefix(path, folder))
            continue;
        gboolean from_user = json_object_get(catalog->user_files, path) != NULL;
        g_autoptr(json_t) added =
            catalog_call(catalog, path, function, json_pack("[sb]", path, from_user), error);
        if (!added)
            return FALSE;
    }
    return TRUE;
}

static Catalog *load(json_t *user_files, const char *folder, GError **error) {
    g_autoptr(json_t) files = template_files_built_in();
    json_object_update(files, user_files);
    g_autoptr(Catalog) catalog = g_new(Catalog, 1);
    *catalog = (Catalog){script_new(files), g_strdup(folder), json_incref(user_files), NULL};
    if (!add_all(catalog, files, "dtypes/", "add_dtype", error) ||
        !add_all(catalog, files, "studies/", "add_study", error))
        return NULL;
    catalog->contents = catalog_call(catalog, "lib/host.lua", "contents", json_array(), error);
    return catalog->contents ? g_steal_pointer(&catalog) : NULL;
}

Catalog *catalog_open(const char *folder, GError **error) {
    g_autoptr(json_t) user_files = template_files_read(folder, error);
    return user_files ? load(user_files, folder, error) : NULL;
}

Catalog *catalog_restore(json_t *user_files, GError **error) {
    return load(user_files, NULL, error);
}

void catalog_free(Catalog *catalog) {
    script_free(catalog->script);
    g_free(catalog->folder);
    json_decref(catalog->user_files);
    json_decref(catalog->contents);
    g_free(catalog);
}

json_t *catalog_user_files(const Catalog *catalog) {
    return catalog->user_files;
}

json_t *catalog_dtypes(const Catalog *catalog) {
    return json_object_get(catalog->contents, "dtypes");
}

json_t *catalog_studies(const Catalog *catalog) {
    return json_object_get(catalog->contents, "studies");
}

json_t *catalog_find_study(const Catalog *catalog, const char *name) {
    return json_array_find_by(catalog_studies(catalog), "name", name);
}

#include "runner/results/provenance.h"

#include "base/embedded.h"
#include "gen/template_files.h"

json_t *built_in_digest(void) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (g_str_has_prefix(file->path, BUILT_IN_FOLDER))
            g_checksum_update(sum, (const guchar *)file->text, -1);
    return json_sprintf("%.16s", g_checksum_get_string(sum));
}

// The user's text, or else the built-in one; NULL for neither.
static const char *text_used(const json_t *results, const char *path) {
    const json_t *saved = json_object_get(json_object_get(results, "templates"), path);
    g_autofree char *built_in = g_strconcat(BUILT_IN_FOLDER, path, NULL);
    return saved ? json_string_value(saved) : embedded_text(built_in);
}

static gboolean sweeps_dtype(const json_t *results, const char *study, const char *dtype) {
    const json_t *records = json_object_get(results, "variants");
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (field_is(record, "study", study) &&
            field_is(json_object_get(record, "axes"), "dtype", dtype))
            return TRUE;
    }
    return FALSE;
}

// A file may give its study another name than its own.
static gboolean may_define(const char *text, const char *study) {
    g_autofree char *escaped = g_regex_escape_string(study, -1);
    g_autofree char *pattern = g_strdup_printf("\\bname\\s*=\\s*[\"']%s[\"']", escaped);
    return text && g_regex_match_simple(pattern, text, 0, 0);
}

// Whether the file that `ours` saved makes its records of the study unlike those of `theirs`.
static gboolean sets_apart(json_t *ours, json_t *theirs, const char *study, const char *path) {
    const char *our_text = text_used(ours, path), *their_text = text_used(theirs, path);
    if (g_strcmp0(our_text, their_text) == 0)
        return FALSE;
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, ".lua"))
        name[strlen(name) - strlen(".lua")] = '\0';
    if (g_str_has_prefix(path, "studies/"))
        return g_str_equal(name, study) || may_define(our_text, study);
    // A run saves only the files that it uses, so one that lacks a dtype may not have needed it.
    if (g_str_has_prefix(path, "dtypes/") &&
        !json_object_get(json_object_get(theirs, "templates"), path))
        return sweeps_dtype(theirs, study, name) && sweeps_dtype(ours, study, name);
    return their_text != NULL;
}

static gboolean any_file_sets_apart(json_t *ours, json_t *theirs, const char *study) {
    const char *path;
    json_t *text;
    json_object_foreach(json_object_get(ours, "templates"), path, text) {
        if (sets_apart(ours, theirs, study, path))
            return TRUE;
    }
    return FALSE;
}

static const char *saved_digest(const json_t *results, const char *study) {
    return field_text(json_array_find_by(json_object_get(results, "studies"), "name", study),
                      "digest");
}

// The "sources" of all the study's records, as runner/compile/user_files.h hashes them.
static json_t *sources_of(const json_t *results, const char *study) {
    json_t *sources = json_object();
    const json_t *records = json_object_get(results, "variants");
    for (size_t i = 0; i < json_array_size(records); i++)
        if (field_is(json_array_get(records, i), "study", study))
            json_object_update(sources, json_object_get(json_array_get(records, i), "sources"));
    return sources;
}

// Shards have different variants, which may include different files.
static gboolean sources_agree(const json_t *ours, const json_t *theirs, const char *study) {
    g_autoptr(json_t) our_sources = sources_of(ours, study),
                      their_sources = sources_of(theirs, study);
    const char *file;
    json_t *hash;
    json_object_foreach(our_sources, file, hash) {
        const json_t *their_hash = json_object_get(their_sources, file);
        if (their_hash && !json_equal(hash, their_hash))
            return FALSE;
    }
    return TRUE;
}

gboolean made_alike(json_t *ours, json_t *theirs, const char *study) {
    return g_str_equal(saved_digest(ours, study), saved_digest(theirs, study)) &&
           sources_agree(ours, theirs, study) && !any_file_sets_apart(ours, theirs, study) &&
           !any_file_sets_apart(theirs, ours, study);
}

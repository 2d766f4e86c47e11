#include "common/base/config.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/base/format.h"
#include "common/base/jdoc.h"

#define PREFIX "AGENT_MEDIA_"
#define FILE_SIZE_MAX MB
#define UNLIMITED (INT64_C(1) << 60)

static void *field_of(struct config *config, const struct setting *setting)
{
    return (char *)config + setting->offset;
}

/* An empty text leaves the setting as it was. */
static int set_text(char **field, struct span text, struct error *err)
{
    if (!text.len)
        return 0;
    char *copy = strndup(text.ptr, text.len);
    if (!copy)
        return error_memory(err);
    free(*field);
    *field = copy;
    return 0;
}

/* Absolute, since paths inside it are handed to tools that run in other folders. */
static int set_path(char **field, const char *text, struct error *err)
{
    struct path base = {""};
    struct path path;
    const char *home = getenv("HOME");
    if (span_starts(span_of(text), "~/") && home && *home) {
        COPY_TEXT(base.text, home);
        text += 2;
    } else if (text[0] == '~') {
        return 0; /* left unset, which whoever needs the path reports */
    } else if (text[0] != '/' && !getcwd(base.text, sizeof base.text)) {
        return error_errno(err, "cannot find the current folder");
    }
    TRY(path_format(&path, err, "%s%s%s", base.text, *base.text ? "/" : "", text));
    return set_text(field, span_of(path.text), err);
}

int config_parse_switch(const char *text, bool *value, struct error *err)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (span_is_nocase(span_of(text), words[i])) {
            *value = i % 2;
            return 0;
        }
    return error_set(err, -EINVAL, "\"%s\" is neither true nor false", text);
}

static int parse_sharing(const char *text, bool *is_project, struct error *err)
{
    struct span word = span_trim(span_of(text));
    if (!span_is_nocase(word, "project") && !span_is_nocase(word, "conversation"))
        return error_set(err, -EINVAL, "\"%s\" is neither conversation nor project", text);
    *is_project = span_is_nocase(word, "project");
    return 0;
}

static int set_provider(char **field, const char *text, struct error *err)
{
    struct span names = SPAN(PROVIDER_NAMES);
    for (struct span name; span_next(&names, ',', &name);)
        if (span_equals(span_trim(name), span_trim(span_of(text))))
            return set_text(field, span_trim(name), err);
    return error_set(err, -EINVAL, "\"%s\" is not one of " PROVIDER_NAMES, text);
}

static int set_amount(int64_t *field, const char *text, int64_t unit, struct error *err)
{
    /* jansson, because strtod() follows the locale of a program that embeds us. */
    json_auto_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    double amount = json_number_value(number) * (double)unit;
    if (amount < 1 || (unit == 1 && !json_is_integer(number)))
        return error_set(err, -EINVAL, "\"%s\" is not a %snumber above 0", text,
                         unit == 1 ? "whole " : "");
    *field = amount < (double)UNLIMITED ? (int64_t)amount : UNLIMITED;
    return 0;
}

static int set(struct config *config, const struct setting *setting, const char *text,
               struct error *err)
{
    void *field = field_of(config, setting);
    bool on = false;
    switch (setting->kind) {
    case SETTING_PATH:
        return set_path(field, text, err);
    case SETTING_SWITCH:
        return config_parse_switch(text, field, err);
    case SETTING_OPTIONAL_SWITCH:
        TRY(config_parse_switch(text, &on, err));
        return set_text(field, span_of(on ? "true" : "false"), err);
    case SETTING_SHARING:
        return parse_sharing(text, field, err);
    case SETTING_PROVIDER:
        return set_provider(field, text, err);
    case SETTING_COUNT:
        return set_amount(field, text, 1, err);
    case SETTING_MEGABYTES:
        return set_amount(field, text, MB, err);
    case SETTING_SECONDS:
        return set_amount(field, text, SECOND_MS, err);
    case SETTING_DAYS:
        return set_amount(field, text, DAY_MS, err);
    case SETTING_EXACT_TEXT:
        return set_text(field, span_of(text), err);
    default: /* A value from a file with CRLF line ends, or pasted with a space, is still meant. */
        return set_text(field, span_trim(span_of(text)), err);
    }
}

int config_set(struct config *config, const char *name, const char *value, struct error *err)
{
    struct span bare = span_of(name);
    if (span_starts_nocase(bare, PREFIX))
        bare = span_skip(bare, strlen(PREFIX));
    for (const struct setting *setting = settings; setting->name; setting++)
        if (span_is_nocase(bare, setting->name)) {
            if (!*value)
                return 0;
            int code = set(config, setting, value, err);
            if (code < 0)
                return error_wrap(err, code, "%s", name);
            config->retention_is_set |= field_of(config, setting) == &config->retention;
            config->capacity_is_set |= field_of(config, setting) == &config->capacity;
            return 0;
        }
    return error_set(err, -EINVAL, "%s is not a setting", name);
}

static int set_from_json(struct config *config, const char *name, const json_t *value,
                         struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    if (json_is_object(value))
        return error_set(err, -EINVAL, "%s: settings do not nest; write them as \"s3_bucket\"",
                         name);
    if (json_is_string(value))
        buf_add_text(&text, json_string_value(value));
    else if (json_is_array(value))
        for (size_t i = 0; i < json_array_size(value); i++) {
            buf_add_text(&text, i ? "," : "");
            buf_add_text(&text, json_string_value(json_array_get(value, i)));
        }
    else if (!json_is_null(value))
        jdoc_dump(&text, value, 0);
    TRY(buf_check(&text, err));
    return config_set(config, name, buf_text(&text), err);
}

static bool holds_secret(struct config *config)
{
    for (const struct setting *setting = settings; setting->name; setting++)
        if (setting->kind == SETTING_SECRET && *(char **)field_of(config, setting))
            return true;
    return false;
}

/* Another user's file, such as one that an administrator shares, is theirs to manage. */
static bool make_private(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & (S_IRWXG | S_IRWXO)) && chmod(path, status.st_mode & S_IRWXU) == 0;
}

static int load_file(struct config *config, struct error *err)
{
    struct path path;
    CLEANUP(buf_release) struct buf text = {0};
    const char *home = getenv("HOME");
    if (!home || !*home ||
        path_format(&path, NULL, "%s/.config/agent-media/config.json", home) < 0 ||
        access(path.text, F_OK) < 0)
        return 0;
    TRY(file_read_regular(path.text, 0, FILE_SIZE_MAX, &text, err));
    if (!span_trim(span_skip_bom(buf_span(&text))).len)
        return 0;
    json_auto_t *root = NULL;
    TRY(jdoc_parse(buf_span(&text), path.text, &root, err));
    if (!json_is_object(root))
        return error_set(err, -EINVAL, "%s must hold a JSON object", path.text);

    int first = 0;
    for (void *it = json_object_iter(root); it; it = json_object_iter_next(root, it)) {
        int code = set_from_json(config, json_object_iter_key(it), json_object_iter_value(it),
                                 first ? NULL : err);
        if (code < 0 && !first)
            first = error_wrap(err, code, "%s", path.text);
    }
    config->made_file_private = holds_secret(config) && make_private(path.text);
    return first;
}

struct variable_name {
    char text[64];
};

static struct variable_name variable_of(const struct setting *setting)
{
    struct variable_name name;
    snprintf(name.text, sizeof name.text, PREFIX "%s", setting->name);
    return name;
}

void config_unset_secret_variables(void)
{
    for (const struct setting *setting = settings; setting->name; setting++)
        if (setting->kind == SETTING_SECRET)
            unsetenv(variable_of(setting).text);
}

static int load_environment(struct config *config, struct error *err)
{
    int first = 0;
    for (const struct setting *setting = settings; setting->name; setting++) {
        struct variable_name name = variable_of(setting);
        const char *value = getenv(name.text);
        int code = value ? config_set(config, name.text, value, first ? NULL : err) : 0;
        first = first ? first : code;
    }
    return first;
}

int config_load(struct config *config, struct error *err)
{
    *config = (struct config){0};
    for (const struct setting *setting = settings; setting->name; setting++)
        if (setting->fallback)
            set(config, setting, setting->fallback, NULL);
    int from_file = load_file(config, err);
    int from_environment = load_environment(config, from_file ? NULL : err);
    if (from_file || from_environment)
        config->retention = config->capacity = UNLIMITED;
    return from_file ? from_file : from_environment;
}

void config_release(struct config *config)
{
    for (const struct setting *setting = settings; setting->name; setting++)
        if (setting->kind == SETTING_TEXT || setting->kind == SETTING_PROVIDER ||
            setting->kind == SETTING_EXACT_TEXT || setting->kind == SETTING_SECRET ||
            setting->kind == SETTING_PATH || setting->kind == SETTING_OPTIONAL_SWITCH)
            free(*(char **)field_of(config, setting));
    *config = (struct config){0};
}

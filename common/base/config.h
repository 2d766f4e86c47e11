/* Settings. Flags beat AGENT_MEDIA_* variables, which beat ~/.config/agent-media/config.json. */
#pragma once

#include <stdint.h>

#include "common/base/file.h"

/* Unset text is NULL. Sizes are in bytes and durations in milliseconds. */
struct config {
    char *dir;
    char *scope;
    int64_t retention;
    int64_t asset_max;
    int64_t capacity;
    bool retention_is_set; /* by the user; the defaults spare what a conversation still needs */
    bool capacity_is_set;
    bool project_sees_all; /* AGENT_MEDIA_SHARE=project */
    bool capture;
    char *fields;
    bool signed_urls;
    bool skip_repeats;
    bool notices;
    int64_t image_budget;  /* 0: none */
    int64_t message_limit; /* 0: the host's own */
    char *record;
    char *ca_file;
    char *fetch_hosts;
    int64_t fetch_timeout;
    int64_t max_images;
    int64_t image_max;
    int64_t max_looks;
    bool no_vision;
    struct {
        char *name;
        int64_t images; /* this and the other numbers are 0 unless the user set them */
        int64_t request_max;
        int64_t image_max; /* as base64, which is how providers state it */
        char *image_types;
        int64_t pdf_pages;
    } provider;
    struct {
        char *url;
        char *model;
        char *api_key;
        int64_t timeout;
    } vision;
    struct {
        char *endpoint;
        char *bucket;
        char *region;
        char *access_key_id;
        char *secret_access_key;
        char *session_token;
        char *prefix;
        char *virtual_hosted; /* "true", "false", or NULL to infer it */
        char *custom_domain;
        char *url_mode;
        char *public_base_url;
        int64_t url_ttl;
        bool allow_http;
        int64_t timeout;
        char *private_prefix;
        char *upload_prefix;
        char *role_arn;
        char *sts_endpoint;
    } s3;

    bool made_file_private; /* by config_load(); tell the user CONFIG_MADE_PRIVATE */
};

/* Do several machines share scopes through the bucket? */
static inline bool config_shares(const struct config *config)
{
    return config->s3.bucket && config->s3.private_prefix;
}

#define CONFIG_MADE_PRIVATE                                                                        \
    "~/.config/agent-media/config.json holds a secret, so it is now readable by you alone"

/* The rows of the table in common/media/request_limits.c. */
#define PROVIDER_NAMES                                                                             \
    "anthropic, amazon-bedrock, google-vertex-anthropic, openai, google, google-vertex, unknown"

enum setting_kind {
    SETTING_TEXT,
    SETTING_EXACT_TEXT, /* keeps the space around it */
    SETTING_SECRET,
    SETTING_PATH,
    SETTING_SWITCH,
    SETTING_OPTIONAL_SWITCH,
    SETTING_SHARING,  /* "conversation" or "project" */
    SETTING_PROVIDER, /* one of PROVIDER_NAMES */
    SETTING_COUNT,
    SETTING_MEGABYTES,
    SETTING_SECONDS,
    SETTING_DAYS,
};

struct setting {
    const char *name; /* after AGENT_MEDIA_ */
    enum setting_kind kind;
    size_t offset;
    const char *fallback;
    const char *help;
};

/* Ends with a NULL name. */
extern const struct setting settings[];

/* Read the defaults, the file and the environment. A failure names the first bad setting, but
 * `config` is still usable and needs releasing: every good setting is in force, and nothing
 * expires or is evicted, since the bad one may have been meant to keep it. */
int config_load(struct config *config, struct error *err);
void config_release(struct config *config);

/* Set one setting, named with or without AGENT_MEDIA_, in any case. */
int config_set(struct config *config, const char *name, const char *value, struct error *err);

/* Reads "true", "1", "yes" or "on", or one of their opposites, in any case. */
int config_parse_switch(const char *text, bool *value, struct error *err);

/* Keep our secrets from the programs that this process starts. */
void config_unset_secret_variables(void);

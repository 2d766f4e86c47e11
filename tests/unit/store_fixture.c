#include "tests/unit/store_fixture.h"

#include <ftw.h>
#include <stdio.h>

enum {
    START_SECONDS = 2000000000,
    OPEN_DIRS_MAX = 8
};

struct store_fixture fx;

static void set_clock(int64_t seconds)
{
    char text[24];
    snprintf(text, sizeof text, "%lld", (long long)seconds);
    setenv("AGENT_MEDIA_NOW", text, 1);
}

int store_fixture_start(void **state)
{
    (void)state;
    fx = (struct store_fixture){.root = {"/tmp/agent-media 图%41?#-XXXXXX"}};
    assert_non_null(mkdtemp(fx.root.text));
    setenv("HOME", fx.root.text, 1);
    setenv("TMPDIR", fx.root.text, 1);
    set_clock(START_SECONDS);
    assert_ok(config_load(&fx.config, &fx.err));
    assert_ok(config_set(&fx.config, "dir", "~/store", &fx.err));
    assert_ok(scope_init_conversation(&fx.ours, "ours", fx.root.text, &fx.err));
    assert_ok(scope_init_conversation(&fx.theirs, "theirs", fx.root.text, &fx.err));
    scope_init_person(&fx.person, fx.root.text);
    fx.store = store_new(&fx.config, STORE_READ_WRITE);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int store_fixture_end(void **state)
{
    (void)state;
    store_free(fx.store);
    config_release(&fx.config);
    return nftw(fx.root.text, remove_entry, OPEN_DIRS_MAX, FTW_DEPTH | FTW_PHYS);
}

void fx_assert_message(const char *words)
{
    if (!strstr(fx.err.text, words))
        fail_msg("\"%s\" is not in: %s", words, fx.err.text);
}

void fx_set_capacity(int64_t bytes)
{
    fx.config.capacity = bytes;
    fx.config.capacity_is_set = true;
}

void fx_pass_seconds(int64_t seconds)
{
    set_clock(clock_now() / SECOND_MS + seconds);
}

void fx_pass_days(int64_t days)
{
    fx_pass_seconds(days * DAY_MS / SECOND_MS);
}

struct asset fx_put(const struct scope *scope, const char *bytes)
{
    struct asset asset;
    assert_ok(store_put(fx.store, scope, span_of(bytes), &(struct origin){.source = "shot"}, &asset,
                        &fx.err));
    return asset;
}

int fx_find(const struct scope *scope, const char *typed)
{
    struct asset asset;
    return store_find(fx.store, scope, typed, &asset, &fx.err);
}

void fx_assert_holds(const struct scope *scope, const char *typed, const char *bytes)
{
    CLEANUP(buf_release) struct buf held = {0};
    struct asset asset;
    assert_ok(store_find(fx.store, scope, typed, &asset, &fx.err));
    assert_ok(store_peek(fx.store, &asset, &held, &fx.err));
    assert_string_equal(buf_text(&held), bytes);
}

struct path fx_path(const char *name)
{
    struct path path;
    assert_ok(path_format(&path, &fx.err, "%s/%s", fx.config.dir, name));
    return path;
}

int fx_count_files(const char *dir)
{
    CLEANUP(closedirp) DIR *entries = opendir(fx_path(dir).text);
    int count = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    return count;
}

uint64_t fx_verify(bool repair)
{
    struct inspection report = {.repair = repair};
    assert_ok(store_verify(fx.store, &report, &fx.err));
    assert_int_equal(report.repaired, repair ? report.problems : 0);
    return report.problems;
}

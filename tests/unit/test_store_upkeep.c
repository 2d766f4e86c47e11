/* Expiry, eviction and repair. */
#include <stdio.h>
#include <sys/stat.h>

#include "common/store/index.h"
#include "tests/unit/store_fixture.h"

static struct gc_report gc(void)
{
    struct gc_report report;
    assert_ok(store_gc(fx.store, &report, &fx.err));
    return report;
}

static struct asset put_later(const struct scope *scope, const char *bytes)
{
    fx_pass_seconds(1);
    return fx_put(scope, bytes);
}

static void test_retention_runs_from_the_last_use(void **state)
{
    (void)state;
    struct asset used = fx_put(&fx.ours, "used");
    struct asset idle = fx_put(&fx.ours, "idle");
    struct asset back = fx_put(&fx.ours, "back");
    fx_pass_days(29);
    store_touch(fx.store, &used);
    fx_pass_days(2);
    assert_fails(fx_find(&fx.ours, back.id), -ESTALE, "expired");
    assert_string_equal(fx_put(&fx.ours, "back").id, back.id);
    assert_int_equal(fx_count_files("blobs"), 2);
    assert_fails(fx_find(&fx.ours, idle.id), -ESTALE, "expired");
    fx_pass_days(28);
    struct gc_report report = gc();
    assert_true(report.expired == 1 && report.evicted == 0 && report.bytes_freed == 4);
    fx_assert_holds(&fx.ours, back.id, "back");
}

static void test_eviction_takes_the_least_recently_used_blob(void **state)
{
    (void)state;
    fx_set_capacity(12);
    struct asset pinned = put_later(&fx.ours, "pin");
    struct asset shared = put_later(&fx.ours, "two");
    struct asset oldest = put_later(&fx.ours, "old");
    struct asset newer = put_later(&fx.ours, "new");
    assert_ok(store_pin(fx.store, NULL, &pinned, true, &fx.err));
    put_later(&fx.theirs, "two");
    put_later(&fx.ours, "add");
    assert_fails(fx_find(&fx.ours, oldest.id), -ESTALE, "evicted");
    fx_assert_holds(&fx.ours, shared.id, "two");
    fx_assert_holds(&fx.ours, newer.id, "new");
    assert_int_equal(fx_count_files("blobs"), 4);
    fx_set_capacity(1);
    assert_int_equal(gc().evicted, 4);
    fx_assert_holds(&fx.ours, pinned.id, "pin");
    assert_int_equal(fx_verify(false), 0);
}

static void test_bytes_for_a_link_count_and_make_room(void **state)
{
    (void)state;
    struct scope named;
    struct asset link;
    fx_set_capacity(6);
    assert_ok(scope_init_named(&named, "job", &fx.err));
    struct asset old = fx_put(&named, "old");
    assert_ok(
        store_put_link(fx.store, &named, SPAN("https://example.com/a"), NULL, &link, &fx.err));
    assert_ok(store_name(fx.store, &named, &link, "logo", false, &fx.err));
    assert_ok(store_find(fx.store, &named, "logo", &link, &fx.err));
    assert_ok(store_attach(fx.store, &link, SPAN("four"), &fx.err));
    assert_true(link.pinned && link.is_link && link.size == 4);
    assert_string_equal(link.name, "logo");
    assert_fails(fx_find(&named, old.id), -ESTALE, "evicted");
    assert_ok(store_remove(fx.store, &named, &link, &fx.err));
    assert_fails(store_attach(fx.store, &link, SPAN("four"), &fx.err), -EEXIST, "removed");
    assert_int_equal(fx_count_files("blobs"), 0);
    assert_int_equal(fx_verify(false), 0);
}

static void test_a_write_that_cannot_fit_evicts_nothing(void **state)
{
    (void)state;
    fx_set_capacity(6);
    struct asset pinned = fx_put(&fx.ours, "pin");
    struct asset loose = fx_put(&fx.ours, "one");
    struct asset asset;
    assert_ok(store_pin(fx.store, NULL, &pinned, true, &fx.err));
    assert_fails(store_put(fx.store, &fx.ours, SPAN("four"), NULL, &asset, &fx.err), -ENOSPC,
                 "AGENT_MEDIA_CAPACITY_MB");
    fx_assert_holds(&fx.ours, loose.id, "one");
    assert_int_equal(fx_verify(false), 0);
}

static void test_a_refused_write_keeps_a_blob_that_was_there(void **state)
{
    (void)state;
    CLEANUP(freep) char *zeros = calloc(4, MB);
    struct asset asset = fx_put(&fx.ours, "pin");
    assert_ok(store_pin(fx.store, NULL, &asset, true, &fx.err));
    for (struct span bytes = {zeros, 4 * MB}; bytes.len >= KB; bytes.len /= KB) {
        CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(fx.store, &fx.ours);
        struct path path;
        fx_set_capacity((int64_t)bytes.len);
        assert_ok(store_batch_add(batch, (struct content){.text = bytes}, &(struct origin){0},
                                  &asset, &fx.err));
        assert_int_equal(store_batch_commit(batch, NULL), -ENOSPC);
        assert_ok(store_blob_path(fx.store, &asset, &path, &fx.err));
        assert_int_equal(store_put(fx.store, &fx.ours, bytes, NULL, &asset, NULL), -ENOSPC);
        assert_true(file_holds(path.text, bytes));
    }
}

static void test_a_batch_never_evicts_itself_and_keeps_its_blobs(void **state)
{
    (void)state;
    fx_set_capacity(5);
    CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(fx.store, &fx.ours);
    struct asset staged;
    struct path path;
    assert_ok(store_batch_add(batch, (struct content){.text = SPAN("one")}, &(struct origin){0},
                              &staged, &fx.err));
    assert_ok(store_batch_add(batch, (struct content){.text = SPAN("two")}, &(struct origin){0},
                              &staged, &fx.err));
    assert_int_equal(store_batch_commit(batch, NULL), -ENOSPC);
    assert_ok(store_blob_path(fx.store, &staged, &path, &fx.err));
    gc();
    assert_true(file_holds(path.text, SPAN("two")));
    assert_int_equal(fx_verify(false), 0);
}

static void test_a_blob_found_by_a_writer_survives_its_removal(void **state)
{
    (void)state;
    struct asset old = fx_put(&fx.ours, "one");
    CLEANUP(store_freep) struct store *writer = store_new(&fx.config, STORE_READ_WRITE);
    CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(writer, &fx.theirs);
    struct asset staged;
    assert_ok(store_batch_add(batch, (struct content){.text = SPAN("one")}, &(struct origin){0},
                              &staged, &fx.err));
    assert_ok(store_remove(fx.store, &fx.ours, &old, &fx.err));
    assert_ok(store_batch_commit(batch, &fx.err));
    gc();
    fx_assert_holds(&fx.theirs, store_batch_asset(batch, 0)->id, "one");
    assert_int_equal(fx_verify(false), 0);
}

static void fill(int from, int count)
{
    CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(fx.store, &fx.ours);
    for (int i = from; i < from + count; i++) {
        char bytes[16];
        struct asset staged;
        snprintf(bytes, sizeof bytes, "%08d", i);
        struct content content = {.text = span_of(bytes)};
        struct origin origin = {0};
        assert_ok(i % 2 ? store_batch_add(batch, content, &origin, &staged, &fx.err)
                        : store_batch_add_link(batch, content.text, &origin, &staged, &fx.err));
    }
    assert_ok(store_batch_commit(batch, &fx.err));
}

static int take_steps(void)
{
    int steps = 0;
    for (sqlite3_stmt *at = NULL; (at = sqlite3_next_stmt(fx.store->index.db, at));)
        steps += sqlite3_stmt_status(at, SQLITE_STMTSTATUS_VM_STEP, 1);
    return steps;
}

/* A new blob and link, and a known blob and link, into a store at capacity. */
static int steps_of_captures(int held)
{
    fx_set_capacity(INT32_MAX);
    fill(0, held);
    fx_set_capacity(held / 2 * 8);
    fx_pass_seconds(1);
    take_steps();
    fill(held - 2, 4);
    return take_steps();
}

static void test_no_capture_scans_the_store(void **state)
{
    (void)state;
    int few = steps_of_captures(20);
    assert_in_range(steps_of_captures(600), 1, few + few / 10);
}

static void test_a_damaged_blob_is_never_served(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf bytes = {0};
    struct asset asset = fx_put(&fx.ours, "one");
    struct asset twin = fx_put(&fx.theirs, "one");
    struct path path;
    assert_ok(store_blob_path(fx.store, &asset, &path, &fx.err));
    assert_ok(file_write(path.text, SPAN("0ne"), FILE_REPLACE, &fx.err));
    assert_fails(store_read(fx.store, &asset, &bytes, &fx.err), -EBADMSG, "damaged");
    assert_int_equal(bytes.len, 0);
    fx_put(&fx.ours, "one");
    fx_assert_holds(&fx.theirs, twin.id, "one");

    assert_ok(file_write(path.text, SPAN("0ne"), FILE_REPLACE, &fx.err));
    assert_int_equal(fx_verify(true), 2);
    assert_int_equal(fx_count_files("kept"), 1);
    assert_fails(fx_find(&fx.theirs, twin.id), -ESTALE, "damaged");
    assert_int_equal(fx_verify(false), 0);
}

static void test_a_handle_follows_a_rebuilt_index(void **state)
{
    (void)state;
    CLEANUP(store_freep) struct store *server = store_new(&fx.config, STORE_READ_WRITE);
    struct asset asset = fx_put(&fx.ours, "one");
    assert_ok(store_name(server, &fx.ours, &asset, "logo", false, &fx.err));
    sqlite3_exec(fx.store->index.db, "DROP TABLE savings", NULL, NULL, NULL);
    assert_int_equal(fx_verify(false), 1);
    assert_int_equal(fx_verify(true), 1);
    assert_ok(store_put(server, &fx.ours, SPAN("two"), NULL, &asset, &fx.err));
    fx_assert_holds(&fx.ours, asset.id, "two");
    fx_assert_holds(&fx.ours, "logo", "one");
    assert_int_equal(fx_verify(false), 0);
}

static void test_what_was_rescued_goes_only_by_a_retention_that_was_set(void **state)
{
    (void)state;
    struct path path;
    unsetenv("AGENT_MEDIA_NOW");
    assert_ok(store_rescue(&fx.config, SPAN("two"), "txt", &path, &fx.err));
    assert_ok(store_rescue(&fx.config, SPAN("one"), "png", &path, &fx.err));
    fx_pass_days(31);
    store_tidy(fx.store);
    assert_int_equal(fx_count_files("kept"), 2);
    fx.config.retention_is_set = true;
    store_tidy(fx.store);
    assert_int_equal(fx_count_files("kept"), 0);
}

static void test_a_rescue_avoids_a_folder_that_others_can_open(void **state)
{
    (void)state;
    struct path path;
    assert_ok(file_write(fx.config.dir, SPAN("not a folder"), 0, &fx.err));
    assert_ok(store_rescue(&fx.config, SPAN("one"), "png", &path, &fx.err));
    assert_true(file_holds(path.text, SPAN("one")));
    assert_int_equal(chmod(path_parent(path.text).text, 0755), 0);
    assert_fails(store_spare_dir(0, &path, &fx.err), -EPERM, "private");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_retention_runs_from_the_last_use),
        STORE_TEST(test_eviction_takes_the_least_recently_used_blob),
        STORE_TEST(test_bytes_for_a_link_count_and_make_room),
        STORE_TEST(test_a_write_that_cannot_fit_evicts_nothing),
        STORE_TEST(test_a_refused_write_keeps_a_blob_that_was_there),
        STORE_TEST(test_a_batch_never_evicts_itself_and_keeps_its_blobs),
        STORE_TEST(test_a_blob_found_by_a_writer_survives_its_removal),
        STORE_TEST(test_no_capture_scans_the_store),
        STORE_TEST(test_a_damaged_blob_is_never_served),
        STORE_TEST(test_a_handle_follows_a_rebuilt_index),
        STORE_TEST(test_what_was_rescued_goes_only_by_a_retention_that_was_set),
        STORE_TEST(test_a_rescue_avoids_a_folder_that_others_can_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

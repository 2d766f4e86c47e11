/* Adding and reading. */
#include <sys/stat.h>

#include "common/store/facts.h"
#include "common/store/savings.h"
#include "tests/unit/store_fixture.h"

#define URL "https://example.com/a.png?signature=1"

static void test_reading_creates_nothing(void **state)
{
    (void)state;
    struct gc_report report;
    assert_fails(fx_find(&fx.ours, "shot_1"), -ENOENT, "shot_1 is unknown");
    assert_ok(store_gc(fx.store, &report, &fx.err));
    assert_int_equal(fx_verify(true), 0);
    assert_false(store_fact_exists(fx.store, "k", SPAN("v")));
    assert_int_equal(access(fx.config.dir, F_OK), -1);
}

static void test_equal_bytes_are_one_id_a_scope_and_one_file(void **state)
{
    (void)state;
    struct asset first = fx_put(&fx.ours, "one");
    struct asset again = fx_put(&fx.ours, "one");
    struct asset other = fx_put(&fx.theirs, "one");
    assert_string_equal(first.id, again.id);
    assert_string_not_equal(first.id, other.id);
    assert_int_equal(fx_count_files("blobs"), 1);
    struct store_usage usage;
    assert_ok(store_usage(fx.store, &usage, &fx.err));
    assert_true(usage.assets == 2 && usage.bytes == 3);
    assert_ok(store_remove(fx.store, &fx.ours, &first, &fx.err));
    fx_assert_holds(&fx.theirs, other.id, "one");
    assert_int_equal(fx_verify(false), 0);
}

static void test_everything_is_private(void **state)
{
    (void)state;
    static const char *const names[] = {".",        "blobs",        "copies",      "lock",
                                        "index.db", "index.db-wal", "index.db-shm"};
    mode_t old = umask(0);
    struct asset asset = fx_put(&fx.ours, "one");
    struct path copy;
    assert_ok(store_copy_path(fx.store, &asset, &copy, &fx.err));
    umask(old);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stat status;
        assert_int_equal(stat(fx_path(names[i]).text, &status), 0);
        assert_int_equal(status.st_mode & 077, 0);
    }
}

static int add(struct store_batch *batch, const char *bytes, const char *type)
{
    struct asset staged;
    return store_batch_add(batch, (struct content){.text = span_of(bytes)},
                           &(struct origin){.declared_type = span_of(type)}, &staged, &fx.err);
}

static void test_a_batch_gives_equal_bytes_one_id_and_one_file(void **state)
{
    (void)state;
    CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(fx.store, &fx.ours);
    assert_int_equal(add(batch, "\1\2\3", NULL), 0);
    assert_int_equal(add(batch, "two", NULL), 1);
    assert_int_equal(add(batch, "\1\2\3", NULL), 2);
    assert_int_equal(add(batch, "\1\2\3", "audio/aac"), 3);
    assert_ok(store_batch_commit(batch, &fx.err));
    assert_string_equal(store_batch_asset(batch, 0)->id, store_batch_asset(batch, 2)->id);
    assert_string_equal(store_batch_asset(batch, 0)->id, store_batch_asset(batch, 3)->id);
    assert_true(store_batch_deduplicated(batch) >= 3);
    fx_assert_holds(&fx.ours, store_batch_asset(batch, 1)->id, "two");
    assert_int_equal(fx_count_files("blobs"), 2);
    assert_int_equal(fx_verify(false), 0);
}

static void test_a_dry_run_writes_nothing(void **state)
{
    (void)state;
    CLEANUP(store_freep) struct store *dry = store_new(&fx.config, STORE_READ_ONLY);
    CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(dry, &fx.ours);
    assert_ok(add(batch, "one", NULL));
    assert_ok(add(batch, "one", NULL));
    assert_ok(store_batch_commit(batch, &fx.err));
    assert_true(reference_is_id(span_of(store_batch_asset(batch, 0)->id)));
    assert_string_equal(store_batch_asset(batch, 0)->id, store_batch_asset(batch, 1)->id);
    assert_int_equal(access(fx.config.dir, F_OK), -1);
}

static void test_a_reader_sees_later_writes(void **state)
{
    (void)state;
    CLEANUP(store_freep) struct store *reader = store_new(&fx.config, STORE_READ_ONLY);
    struct asset asset;
    assert_int_equal(store_find(reader, &fx.ours, "shot_1", &asset, NULL), -ENOENT);
    struct asset first = fx_put(&fx.ours, "one");
    assert_ok(store_find(reader, &fx.ours, first.id, &asset, &fx.err));
    struct asset second = fx_put(&fx.ours, "two");
    assert_ok(store_find(reader, &fx.ours, second.id, &asset, &fx.err));
    assert_fails(store_pin(reader, NULL, &asset, true, &fx.err), -EROFS, "reading");
}

static void test_the_size_limit(void **state)
{
    (void)state;
    struct asset asset;
    fx.config.asset_max = 3;
    assert_fails(store_put(fx.store, &fx.ours, SPAN("four"), NULL, &asset, &fx.err), -EFBIG,
                 "AGENT_MEDIA_MAX_MB");
    fx_assert_holds(&fx.ours, fx_put(&fx.ours, "one").id, "one");
    fx_assert_holds(&fx.ours, fx_put(&fx.ours, "").id, "");
}

static void test_a_chosen_id(void **state)
{
    (void)state;
    struct asset asset = fx_put(&fx.ours, "one");
    struct origin origin = {.id = "far_12345678"};
    for (int i = 0; i < 2; i++)
        assert_ok(store_put(fx.store, &fx.ours, SPAN("one"), &origin, &asset, &fx.err));
    fx_assert_holds(&fx.ours, origin.id, "one");
    assert_fails(store_put(fx.store, &fx.ours, SPAN("two"), &origin, &asset, &fx.err), -EEXIST,
                 origin.id);
    assert_int_equal(store_put(fx.store, &fx.theirs, SPAN("one"), &origin, &asset, NULL), -EEXIST);
    assert_int_equal(fx_verify(false), 0);
}

static void test_a_link_gains_bytes_once(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf text = {0};
    struct origin origin = {.declared_type = SPAN("image/png")};
    struct asset link;
    struct asset again;
    assert_ok(store_put_link(fx.store, &fx.ours, SPAN(URL), &origin, &link, &fx.err));
    assert_fails(store_read(fx.store, &link, &text, &fx.err), -ENODATA, "agent-media fetch");
    assert_ok(store_attach(fx.store, &link, SPAN("one"), &fx.err));
    assert_int_equal(store_attach(fx.store, &link, SPAN("two"), NULL), -EEXIST);
    assert_ok(store_put_link(fx.store, &fx.ours, SPAN(URL), &origin, &again, &fx.err));
    assert_string_equal(again.id, link.id);
    assert_ok(store_link_url(fx.store, &again, &text, &fx.err));
    assert_string_equal(buf_text(&text), URL);
    fx_assert_holds(&fx.ours, link.id, "one");
    assert_int_equal(fx_verify(false), 0);
}

static void test_an_edited_copy_is_neither_reused_nor_removed(void **state)
{
    (void)state;
    struct asset asset = fx_put(&fx.ours, "one");
    struct path first;
    struct path second;
    assert_ok(store_copy_path(fx.store, &asset, &first, &fx.err));
    assert_ok(store_copy_path(fx.store, &asset, &second, &fx.err));
    assert_string_equal(first.text, second.text);
    assert_ok(file_write(first.text, SPAN("edit"), FILE_REPLACE, &fx.err));
    assert_ok(store_copy_path(fx.store, &asset, &second, &fx.err));
    assert_true(file_holds(second.text, SPAN("one")));
    assert_ok(store_remove(fx.store, &fx.ours, &asset, &fx.err));
    assert_true(file_holds(first.text, SPAN("edit")));
    assert_int_equal(fx_count_files("copies"), 1);
}

static struct path copy_into(const struct asset *asset, const char *folder)
{
    struct path path;
    assert_ok(store_copy_into(fx.store, asset, folder, &path, &fx.err));
    assert_true(file_holds(path.text, SPAN("one")));
    return path;
}

static void test_only_our_copies_are_removed_from_a_folder_of_the_caller(void **state)
{
    (void)state;
    struct asset asset = fx_put(&fx.ours, "one");
    struct path folder = fx_path("../results");
    struct path blob;
    assert_ok(store_blob_path(fx.store, &asset, &blob, &fx.err));

    /* Neither kind of link to the blob is handed out. */
    struct path first = copy_into(&asset, folder.text);
    assert_true(unlink(first.text) == 0 && symlink(blob.text, first.text) == 0);
    struct path second = copy_into(&asset, folder.text);
    assert_true(unlink(second.text) == 0 && link(blob.text, second.text) == 0);
    struct path third = copy_into(&asset, folder.text);
    assert_true(span_has(span_of(third.text), "-3.") && unlink(second.text) == 0);

    /* An equal file that the user made will do, but it stays theirs. */
    struct path theirs;
    assert_ok(file_make_dirs(fx_path("../theirs").text, 0700, &fx.err));
    assert_ok(path_format(&theirs, &fx.err, "%s/%s.%s", fx_path("../theirs").text, asset.id,
                          asset.media.extension));
    assert_ok(file_write(theirs.text, SPAN("one"), 0, &fx.err));
    assert_string_equal(copy_into(&asset, fx_path("../theirs").text).text, theirs.text);

    assert_ok(store_remove(fx.store, &fx.ours, &asset, &fx.err));
    assert_int_equal(access(third.text, F_OK), -1);
    assert_int_equal(fx_count_files("../results"), 1);
    assert_true(file_holds(theirs.text, SPAN("one")));
}

static void test_a_copy_goes_when_it_has_not_been_asked_for(void **state)
{
    (void)state;
    struct gc_report report;
    struct asset asset = fx_put(&fx.ours, "one");
    assert_ok(store_pin(fx.store, NULL, &asset, true, &fx.err));
    struct path idle = copy_into(&asset, fx_path("../results").text);
    struct path own = copy_into(&asset, fx_path("index.db/not a folder").text);
    fx_pass_days(20);
    assert_string_equal(copy_into(&asset, NULL).text, own.text);
    fx_pass_days(20);
    assert_ok(store_gc(fx.store, &report, &fx.err));
    assert_true(access(idle.text, F_OK) < 0 && access(own.text, F_OK) == 0);
}

static void test_facts_last_as_long_as_their_subjects(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf value = {0};
    struct asset asset = fx_put(&fx.ours, "one");
    const char *const subjects[] = {asset.id, asset.sha256, FACT_LASTING "x", "talk"};
    assert_ok(store_pin(fx.store, NULL, &asset, true, &fx.err));
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        assert_ok(store_fact_set(fx.store, subjects[i], "k", "v", &fx.err));
    fx_pass_days(31);
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        assert_int_equal(store_fact_get(fx.store, subjects[i], "k", &value, NULL),
                         i < 3 ? 0 : -ENOENT);
    assert_ok(store_remove(fx.store, &fx.ours, &asset, &fx.err));
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        assert_int_equal(store_fact_get(fx.store, subjects[i], "k", &value, NULL),
                         i == 2 ? 0 : -ENOENT);
    assert_true(store_fact_exists(fx.store, "k", SPAN("v")));
}

static void test_counters(void **state)
{
    (void)state;
    int64_t sum = 0;
    assert_ok(store_fact_add(fx.store, "a%/1", "n", 5, &sum, &fx.err));
    assert_ok(store_fact_add(fx.store, "ab/1", "n", 7, &sum, &fx.err));
    assert_ok(store_facts_clear(fx.store, "a%", "n", &fx.err));
    assert_ok(store_fact_add(fx.store, "a%/1", "n", 1, &sum, &fx.err));
    assert_int_equal(sum, 1);
    assert_ok(store_fact_add(fx.store, "ab/1", "n", 1, &sum, &fx.err));
    assert_int_equal(sum, 8);
}

static void print_savings(void *out, const struct savings *row)
{
    buf_printf(out, "%s %d;", row->source, (int)row->characters);
}

static void test_savings_add_up_by_day(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf out = {0};
    for (int i = 0; i < 3; i++) {
        store_savings_add(fx.store, &(struct savings){.source = "Bash", .characters = 10}, NULL, 0);
        fx_pass_days(i);
    }
    store_savings_add(fx.store, &(struct savings){.source = "Read", .media_bytes = 40}, NULL, 0);
    assert_ok(store_savings_list(fx.store, SAVINGS_BY_DAY, print_savings, &out, &fx.err));
    assert_ok(store_savings_list(fx.store, SAVINGS_BY_TOOL, print_savings, &out, &fx.err));
    assert_string_equal(buf_text(&out), "2033-05-18 20;2033-05-19 10;2033-05-21 0;Read 0;Bash 30;");
}

static void test_the_text_for_a_block(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf out = {0};
    struct asset asset = {.id = "a_1",
                          .sha256 = "f",
                          .size = 9,
                          .media = {"image/png", "png", 4, 3, true},
                          .expires_at = DAY_MS};
    asset_block_text(&out, &asset);
    assert_string_equal(buf_text(&out),
                        "[private image {\"asset_id\":\"a_1\",\"mime\":\"image/png\",\"size\":9,"
                        "\"width\":4,\"height\":3,\"expires_at\":\"1970-01-02T00:00:00Z\"}; "
                        "call inspect_media with asset_id to view it.]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_reading_creates_nothing),
        STORE_TEST(test_equal_bytes_are_one_id_a_scope_and_one_file),
        STORE_TEST(test_everything_is_private),
        STORE_TEST(test_a_batch_gives_equal_bytes_one_id_and_one_file),
        STORE_TEST(test_a_dry_run_writes_nothing),
        STORE_TEST(test_a_reader_sees_later_writes),
        STORE_TEST(test_the_size_limit),
        STORE_TEST(test_a_chosen_id),
        STORE_TEST(test_a_link_gains_bytes_once),
        STORE_TEST(test_an_edited_copy_is_neither_reused_nor_removed),
        STORE_TEST(test_only_our_copies_are_removed_from_a_folder_of_the_caller),
        STORE_TEST(test_a_copy_goes_when_it_has_not_been_asked_for),
        STORE_TEST(test_facts_last_as_long_as_their_subjects),
        STORE_TEST(test_counters),
        STORE_TEST(test_savings_add_up_by_day),
        STORE_TEST(test_the_text_for_a_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

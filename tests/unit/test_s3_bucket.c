/* What follows from the settings. Nothing here makes a connection. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cli/net/fetch.h"
#include "cli/net/http.h"
#include "common/s3/bucket.h"

/* `extra` is "NAME=value NAME=value", with names that follow AGENT_MEDIA_S3_. Appends the bucket's
 * region and the URL of the key "k", less any query, or else the message. */
static int describe(const char *endpoint, const char *extra, struct buf *out)
{
    CLEANUP(config_release) struct config config = {.s3.url_ttl = DAY_MS};
    CLEANUP(buf_release) struct buf all = {0};
    struct error err;
    struct bucket bucket;
    buf_printf(&all,
               "ENDPOINT=%s BUCKET=pics ACCESS_KEY_ID=id SECRET_ACCESS_KEY=hidden "
               "PREFIX=public UPLOAD_PREFIX=uploads %s",
               endpoint, extra);
    for (struct span rest = buf_span(&all), pair, name; span_next(&rest, ' ', &pair);) {
        char setting[64] = "S3_";
        char value[256];
        span_next(&pair, '=', &name);
        span_copy(name, setting + strlen(setting), sizeof setting - strlen(setting));
        span_copy(pair, value, sizeof value);
        assert_int_equal(config_set(&config, setting, value, &err), 0);
    }
    int code = bucket_init(&bucket, &config, &err);
    if (code < 0) {
        buf_add_text(out, err.text);
        return code;
    }
    buf_printf(out, "%s ", bucket.region);
    bucket_share_url(&bucket, "k", out);
    buf_truncate(out, strcspn(buf_text(out), "?"));
    return 0;
}

static void region_and_addressing_are_inferred(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"https://a1.r2.cloudflarestorage.com", "",
         "auto https://a1.r2.cloudflarestorage.com/pics/k"},
        {"https://a1.eu.r2.cloudflarestorage.com/pics", "",
         "auto https://a1.eu.r2.cloudflarestorage.com/pics/k"},
        {"oss-cn-hangzhou.aliyuncs.com", "",
         "cn-hangzhou https://pics.oss-cn-hangzhou.aliyuncs.com/k"},
        {"s3.oss-us-west-1-internal.aliyuncs.com", "",
         "us-west-1 https://pics.s3.oss-us-west-1-internal.aliyuncs.com/k"},
        {"pics.oss-cn-beijing.aliyuncs.com", "",
         "cn-beijing https://pics.oss-cn-beijing.aliyuncs.com/k"},
        {"oss-cn-beijing.aliyuncs.com", "CUSTOM_DOMAIN=img.test", "cn-beijing https://img.test/k"},
        {"cos.ap-beijing.myqcloud.com/", "",
         "ap-beijing https://pics.cos.ap-beijing.myqcloud.com/k"},
        {"HTTPS://S3.eu-west-2.amazonaws.com:443", "",
         "eu-west-2 https://pics.s3.eu-west-2.amazonaws.com/k"},
        {"s3.amazonaws.com", "", "us-east-1 https://pics.s3.amazonaws.com/k"},
        {"s3-us-west-2.amazonaws.com", "", "us-west-2 https://pics.s3-us-west-2.amazonaws.com/k"},
        {"s3.dualstack.sa-east-1.amazonaws.com", "",
         "sa-east-1 https://pics.s3.dualstack.sa-east-1.amazonaws.com/k"},
        {"s3.cn-north-1.amazonaws.com.cn", "",
         "cn-north-1 https://pics.s3.cn-north-1.amazonaws.com.cn/k"},
        {"s3.amazonaws.com", "BUCKET=my.pics", "us-east-1 https://s3.amazonaws.com/my.pics/k"},
        {"ec2-1.compute-1.amazonaws.com:9000", "",
         "us-east-1 https://ec2-1.compute-1.amazonaws.com:9000/pics/k"},
        {"s3.cn-east-1.qiniucs.com", "", "cn-east-1 https://pics.s3.cn-east-1.qiniucs.com/k"},
        {"http://127.0.0.1:9000\r", "BUCKET=pics\r", "us-east-1 http://127.0.0.1:9000/pics/k"},
        {"http://[::1]:80", "", "us-east-1 http://[::1]/pics/k"},
        {"http://localhost", "REGION=home-1 VIRTUAL_HOSTED=1", "home-1 http://pics.localhost/k"},
        {"http://nas.test", "ALLOW_HTTP=true", "us-east-1 http://nas.test/pics/k"},
        {"s3.test/storage/v1", "", "us-east-1 https://s3.test/storage/v1/pics/k"},
        {"s3.test", "PUBLIC_BASE_URL=https://cdn.test/m/", "us-east-1 https://cdn.test/m/k"},
        {"s3.test", "PUBLIC_BASE_URL=cdn.test URL_MODE=presigned",
         "us-east-1 https://s3.test/pics/k"},
        {"s3.test", "PRIVATE_PREFIX=public-not URL_TTL=604800", "us-east-1 https://s3.test/pics/k"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(buf_release) struct buf found = {0};
        describe(cases[i][0], cases[i][1], &found);
        assert_string_equal(buf_text(&found), cases[i][2]);
    }
}

static void bad_settings_are_named(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"", "", "S3_ENDPOINT must be"},
        {"http://nas.test", "", "S3_ALLOW_HTTP"},
        {"http://127.0.0.1.test", "", "S3_ALLOW_HTTP"},
        {"http://localhost.test", "", "S3_ALLOW_HTTP"},
        {"https://me:hidden@s3.test", "", "no password"},
        {"ftp://s3.test", "", "such as https://"},
        {"oss-accelerate.aliyuncs.com", "", "S3_REGION"},
        {"s3.test", "BUCKET=s3://pics", "S3_BUCKET"},
        {"s3.test", "SESSION_TOKEN=hidden\nmore", "S3_SESSION_TOKEN"},
        {"s3.test", "URL_TTL=604801", "7 days"},
        {"s3.test", "URL_MODE=signed", "public or presigned"},
        {"s3.test", "PUBLIC_BASE_URL=http://cdn.test", "S3_ALLOW_HTTP"},
        {"s3.test", "CUSTOM_DOMAIN=http://img.test", "S3_CUSTOM_DOMAIN"},
        {"s3.test?hidden", "", "no password"},
        {"s3.test", "UPLOAD_PREFIX=up*", "S3_UPLOAD_PREFIX"},
        {"s3.test", "PRIVATE_PREFIX=x/../public", "must be a folder"},
        {"s3.test", "PRIVATE_PREFIX=/public/private", "overlap"},
        {"s3.test", "PRIVATE_PREFIX=public/", "overlap"},
        {"s3.test", "PRIVATE_PREFIX=private PREFIX=/", "overlap"},
        {"s3.test", "PRIVATE_PREFIX=/", "overlap"},
        {"s3.test", "PRIVATE_PREFIX=uploads/private", "overlap"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(buf_release) struct buf message = {0};
        assert_int_equal(describe(cases[i][0], cases[i][1], &message), -EINVAL);
        if (!span_has(buf_span(&message), cases[i][2]) || span_has(buf_span(&message), "hidden"))
            fail_msg("case %zu: %s", i, buf_text(&message));
    }
}

static bool is_listed(const char *list, const char *url)
{
    return fetch_host_is_listed(list, http_url_host(url));
}

static void the_allow_list_matches_whole_hosts(void **state)
{
    (void)state;
    const char *list = "CDN.test, *.images.test,,*";
    assert_true(is_listed(list, "https://cdn.TEST:8443/a.png"));
    assert_true(is_listed(list, "https://a.b.images.test/a.png"));
    assert_false(is_listed(list, "https://images.test/a.png"));
    assert_false(is_listed(list, "https://myimages.test/a.png"));
    assert_false(is_listed(list, "https://sub.cdn.test/a.png"));
    assert_false(is_listed(list, "https://cdn.test.other.test/a.png"));
    assert_false(is_listed(list, "https://cdn.test@other.test/a.png"));
    assert_false(is_listed(list, "https://other.test#.images.test/"));
    assert_false(is_listed(list, "https://other.test\\@cdn.test/a.png"));
    assert_false(is_listed(list, "https://me@other.test@cdn.test/a.png"));
    assert_false(is_listed(list, "https://other.test%2f.images.test/a.png"));
    assert_false(is_listed(list, "ftp://cdn.test/a.png"));
    assert_false(is_listed(NULL, "https://cdn.test/a.png"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(region_and_addressing_are_inferred),
        cmocka_unit_test(bad_settings_are_named),
        cmocka_unit_test(the_allow_list_matches_whole_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

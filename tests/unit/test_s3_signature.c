/* The expected signatures are the worked examples in the S3 API reference ("Authenticating
 * Requests") and in Aliyun's description of its V3 signature. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/s3/signature.h"

#define BUCKET "https://examplebucket.s3.amazonaws.com"

static struct signer aws_example(const char *date)
{
    return (struct signer){
        "AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", NULL, "us-east-1", "s3",
        clock_parse(date)};
}

static void expect_signed(struct signed_request request, const char *names, const char *signature)
{
    CLEANUP(buf_release) struct buf headers = {0};
    CLEANUP(buf_release) struct buf expected = {0};
    struct signer signer = aws_example("20130524T000000Z");
    sigv4_sign(&signer, &request, &headers);
    buf_printf(&expected,
               "Authorization: AWS4-HMAC-SHA256 Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/"
               "s3/aws4_request, SignedHeaders=%s, Signature=%s\n",
               names, signature);
    assert_string_equal(span_tail(buf_span(&headers), expected.len).ptr, buf_text(&expected));
}

static void get_object(void **state)
{
    (void)state;
    expect_signed((struct signed_request){"GET", .url = BUCKET "/test.txt",
                                          .headers = {{"range", SPAN("bytes=0-9")}}},
                  "host;range;x-amz-content-sha256;x-amz-date",
                  "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
}

static void put_object(void **state)
{
    (void)state;
    struct signed_request request = {
        "PUT",
        .url = BUCKET "/test%24file.text",
        .body = SPAN("Welcome to Amazon S3."),
        .headers = {{"x-amz-storage-class", SPAN("REDUCED_REDUNDANCY")},
                    {"date", SPAN("Fri, 24 May 2013 00:00:00 GMT")}},
    };
    expect_signed(request, "date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class",
                  "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

static void queries(void **state)
{
    (void)state;
    expect_signed((struct signed_request){"GET", .url = BUCKET "/?lifecycle="},
                  "host;x-amz-content-sha256;x-amz-date",
                  "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
    expect_signed((struct signed_request){"GET", .url = BUCKET "/?max-keys=2&prefix=J"},
                  "host;x-amz-content-sha256;x-amz-date",
                  "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

static void presigned_url(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf url = {0};
    struct signer signer = aws_example("20130524T000000Z");
    buf_add_text(&url, "See " BUCKET "/test.txt");
    sigv4_presign(&signer, DAY_MS, &url, strlen("See "));
    assert_string_equal(
        buf_text(&url),
        "See " BUCKET "/test.txt?X-Amz-Algorithm=AWS4-HMAC-SHA256"
        "&X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F20130524%2Fus-east-1%2Fs3%2Faws4_request"
        "&X-Amz-Date=20130524T000000Z&X-Amz-Expires=86400&X-Amz-SignedHeaders=host"
        "&X-Amz-Signature=aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404");
}

static void post_policy(void **state)
{
    (void)state;
    struct span policy =
        SPAN("{ \"expiration\": \"2015-12-30T12:00:00.000Z\",\r\n"
             "  \"conditions\": [\r\n"
             "    {\"bucket\": \"sigv4examplebucket\"},\r\n"
             "    [\"starts-with\", \"$key\", \"user/user1/\"],\r\n"
             "    {\"acl\": \"public-read\"},\r\n"
             "    {\"success_action_redirect\": "
             "\"http://sigv4examplebucket.s3.amazonaws.com/successful_upload.html\"},\r\n"
             "    [\"starts-with\", \"$Content-Type\", \"image/\"],\r\n"
             "    {\"x-amz-meta-uuid\": \"14365123651274\"},\r\n"
             "    {\"x-amz-server-side-encryption\": \"AES256\"},\r\n"
             "    [\"starts-with\", \"$x-amz-meta-tag\", \"\"],\r\n\r\n"
             "    {\"x-amz-credential\": "
             "\"AKIAIOSFODNN7EXAMPLE/20151229/us-east-1/s3/aws4_request\"},\r\n"
             "    {\"x-amz-algorithm\": \"AWS4-HMAC-SHA256\"},\r\n"
             "    {\"x-amz-date\": \"20151229T000000Z\" }\r\n"
             "  ]\r\n}");
    CLEANUP(buf_release) struct buf encoded = {0};
    CLEANUP(buf_release) struct buf signature = {0};
    struct signer signer = aws_example("20151229T000000Z");
    format_base64(&encoded, policy);
    sigv4_signature(&signer, buf_span(&encoded), &signature);
    assert_string_equal(buf_text(&signature),
                        "8afdbf4008c03f22c2cd3cdb72e4afbb1f6a588f3255ac628749a66d7f09699e");
}

static void aliyun(void **state)
{
    (void)state;
    CLEANUP(buf_release) struct buf headers = {0};
    struct signer signer = {
        .key_id = "YourAccessKeyId",
        .secret = "YourAccessKeySecret",
        .now = clock_parse("2023-10-26T10:22:32Z"),
    };
    struct signed_request request = {
        "POST",
        "https://ecs.cn-shanghai.aliyuncs.com/?"
        "ImageId=win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd&RegionId=cn-shanghai",
        .headers = {{"x-acs-action", SPAN("RunInstances")}, {"x-acs-version", SPAN("2014-05-26")}},
    };
    acs3_sign(&signer, &request, "3156853299f313e23d1673dc12e1703d", &headers);
    assert_true(span_ends(
        buf_span(&headers),
        "\nAuthorization: ACS3-HMAC-SHA256 Credential=YourAccessKeyId,SignedHeaders=host;"
        "x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version,"
        "Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(get_object),    cmocka_unit_test(put_object),  cmocka_unit_test(queries),
        cmocka_unit_test(presigned_url), cmocka_unit_test(post_policy), cmocka_unit_test(aliyun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

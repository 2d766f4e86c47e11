#include "common/s3/provider.h"

#include "common/base/cleanup.h"

static const struct provider providers[] = {
    {"Cloudflare R2", ".r2.cloudflarestorage.com", .region = "auto", .lacks_forms = true},
    {"Aliyun OSS", ".aliyuncs.com", "oss-", .virtual_hosted = true, .sts = STS_ALIYUN},
    {"Tencent COS", ".myqcloud.com", "cos", .virtual_hosted = true},
    {"AWS S3", ".amazonaws.com", "s3", "us-east-1", .virtual_hosted = true, .sts = STS_AWS},
    {"AWS S3", ".amazonaws.com.cn", "s3", .virtual_hosted = true, .sts = STS_AWS},
    {"Qiniu Kodo", ".qiniucs.com", "s3", .virtual_hosted = true},
};

static const struct provider any_other = {"S3-compatible storage", .region = "us-east-1",
                                          .sts = STS_AWS, .sts_at_endpoint = true};

/* The same domains hold rented machines, which may run any server. */
static bool names_service(struct span host, const char *service)
{
    for (struct span label; span_next(&host, '.', &label);)
        if (span_starts(label, service))
            return true;
    return false;
}

const struct provider *provider_of(struct span host)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (span_ends(host, providers[i].domain) &&
            (!providers[i].service || names_service(host, providers[i].service)))
            return &providers[i];
    return &any_other;
}

struct span provider_region(const struct provider *provider, struct span host)
{
    if (!provider->service)
        return span_of(provider->region);
    struct span label = span_after_last(span_head(host, host.len - strlen(provider->domain)), '.');
    span_accept(&label, provider->service);
    span_accept(&label, "-");
    if (span_ends(label, "-internal"))
        label.len -= strlen("-internal");
    return span_has(label, "-") && !span_starts(label, "accelerate") ? label
                                                                     : span_of(provider->region);
}

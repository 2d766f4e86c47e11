/* AWS Signature Version 4, and Aliyun's ACS3, which has the same canonical request. */
#pragma once

#include "common/base/clock.h"
#include "common/base/format.h"

#define SIGV4_ALGORITHM "AWS4-HMAC-SHA256"

struct signer {
    const char *key_id;
    const char *secret;
    const char *token; /* NULL unless the key is temporary */
    const char *region;
    const char *service;
    int64_t now;
};

enum {
    SIGNED_HEADERS_MAX = 8
};

struct signed_header {
    const char *name;  /* in lower case */
    struct span value; /* an empty one leaves the header out */
};

struct signed_request {
    const char *method;
    const char *url; /* escaped, with any query sorted */
    struct span body;
    struct signed_header headers[SIGNED_HEADERS_MAX]; /* besides the signature's, in any order */
};

/* Each appends all of the headers to send, one a line. */
void sigv4_sign(const struct signer *signer, const struct signed_request *request, struct buf *out);
void acs3_sign(const struct signer *signer, const struct signed_request *request, const char *nonce,
               struct buf *out);

/* Append the query that lets anyone GET the URL at offset `start` for `lifetime` milliseconds. */
void sigv4_presign(const struct signer *signer, int64_t lifetime, struct buf *url, size_t start);

/* The parts, for a POST policy: "20130524T000000Z", "KEY/DAY/REGION/SERVICE/aws4_request", and
 * the signature of any text. */
struct time_text sigv4_date(const struct signer *signer);
void sigv4_credential(const struct signer *signer, struct buf *out);
void sigv4_signature(const struct signer *signer, struct span text, struct buf *out);

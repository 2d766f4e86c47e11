/* Reads what the text around some base64 declares it to be. A "member" here is any named value: in
 * JSON, YAML, XML or a programming language. */
#pragma once

#include "common/media/media.h"

enum declared {
    DECLARED_NOT,
    /* It is a file, which may or may not be encoded, as with "mimeType":"text/csv". */
    DECLARED_TEXT,
    DECLARED_DATA,  /* it is encoded bytes, of any kind: "encoding":"base64", a mail's part */
    DECLARED_MEDIA, /* a data URI, or a member that holds media */
};

struct declaration {
    enum declared declared;
    struct span header; /* of a data URI, from "data:" to the comma; else absent */
    char type[MIME_SIZE];
    bool is_secret;      /* its member is named as a token, cursor, key or secret */
    bool may_be_content; /* its name allows a media type beside it to describe it */
    bool has_context;    /* declaration_read_context() may learn more */
};

/* Read what stands directly before the base64. `fields` names more members that hold only media,
 * with commas between, or is NULL. */
void declaration_read(struct span before, const char *fields, struct declaration *declaration);

/* Read only the header of a data URI. False if `before` does not end with one. */
bool declaration_read_data_uri(struct span before, struct declaration *declaration);

/* Add what the text further away declares: the other members of the object, a mail's headers, or
 * the enclosing XML element. This is slow, so call it only for base64 that is long enough. */
void declaration_read_context(struct span before, struct span after,
                              struct declaration *declaration);

/* Is the value that follows `before` a member named as a token, cursor, key or secret? */
bool declaration_is_secret(struct span before);

#include "cli/proxy/schema.h"

#include "common/scan/signed_url.h"

enum {
    /* "agent-media:x_01234567/url" */
    REFERENCE_CHARS_MIN = 26
};

/* A reference is a valid URI, but the note that stands for a broken data URI is not. */
static const char *const payload_formats[] = {
    "byte", "binary",        "base64", "base64url",     "data-url", "data-uri",
    "uri",  "uri-reference", "iri",    "iri-reference", NULL};

/* A data URI, or the start of a PNG, JPEG, GIF, WebP or PDF in base64. */
static const char *const payload_marks[] = {"base64", "data:", "iVBOR", "9j",
                                            "R0lGOD", "UklGR", "JVBER", NULL};

/* Where schemas nest: by name, or else alone or in a list. `not` and `if` are missing because
 * loosening them would tighten the whole. */
static const char *const map_keywords[] = {"properties", "patternProperties", "dependentSchemas",
                                           "$defs",      "definitions",       NULL};
static const char *const nesting_keywords[] = {"additionalProperties",
                                               "unevaluatedProperties",
                                               "items",
                                               "prefixItems",
                                               "additionalItems",
                                               "unevaluatedItems",
                                               "contains",
                                               "allOf",
                                               "anyOf",
                                               "oneOf",
                                               "then",
                                               "else",
                                               NULL};

static bool repeats_freely(struct span pattern)
{
    return span_has(pattern, "]*") || span_has(pattern, "]+") || span_has(pattern, ")*") ||
           span_has(pattern, ")+") || span_has(pattern, ",}");
}

/* Patterns are ECMAScript, which no C library runs, so they are judged by what they mention. */
static bool describes_payload(struct span pattern)
{
    if (span_matches_any(pattern, span_has, payload_marks))
        return true;
    bool word = span_has(pattern, "\\\\w");
    bool alphanumerics = word || (span_has(pattern, "A-Z") && span_has(pattern, "a-z") &&
                                  (span_has(pattern, "0-9") || span_has(pattern, "\\\\d")));
    bool last_two = (span_has(pattern, "+") && span_has(pattern, "/")) || span_has(pattern, "_-") ||
                    span_has(pattern, "-_") || span_has(pattern, "_\\\\-") ||
                    (word && span_has(pattern, "-"));
    return alphanumerics && last_two && repeats_freely(pattern) && !span_has(pattern, "@");
}

static bool breaks_references(void *links, const struct jspan_iter *member)
{
    bool urls = *(bool *)links;
    if (jspan_is(member->key, "pattern"))
        return describes_payload(member->value) || (urls && span_has(member->value, "http"));
    if (jspan_is(member->key, "contentEncoding"))
        return span_starts_nocase(jspan_inner(member->value), "base64");
    if (jspan_is(member->key, "minLength"))
        return jspan_integer(member->value, 0) > REFERENCE_CHARS_MIN;
    return jspan_is(member->key, "format") &&
           (span_matches_any(member->value, jspan_is, payload_formats) ||
            (urls && jspan_is(member->value, "url")));
}

/* The list in Node's {"type":"Buffer","data":[...]} becomes a reference, which is a string. */
static void loosen_buffer(struct splice *edits, struct span properties)
{
    struct span data = jspan_get(properties, "data");
    struct span item_type = jspan_get(jspan_get(data, "items"), "type");
    if (jspan_get(properties, "type").len && jspan_is(jspan_get(data, "type"), "array") &&
        (jspan_is(item_type, "number") || jspan_is(item_type, "integer")))
        buf_add_text(splice_replace(edits, jspan_get(data, "type")), "[\"array\",\"string\"]");
}

struct walk {
    struct splice *edits;
    bool links;
    bool refs_are_loose; /* a $ref may lead to something that is loosened */
};

// NOLINTNEXTLINE(misc-no-recursion): bounded by JSPAN_DEPTH_MAX
static void loosen(struct walk *walk, struct span schema)
{
    if (!jspan_is_object(schema))
        return;
    /* A shorter string, such as a hash, is never replaced. */
    if (jspan_integer(jspan_get(schema, "maxLength"), INT64_MAX) >= SIGNED_URL_CHARS_MIN)
        splice_prune(walk->edits, schema, breaks_references, &walk->links);

    loosen_buffer(walk->edits, jspan_get(schema, "properties"));

    bool can_rename = !jspan_get(schema, "anyOf").len;
    for (struct jspan_iter it = jspan_iterate(schema); jspan_next(&it);) {
        size_t edits_before = walk->edits->edits.len;
        bool nests = span_matches_any(it.key, jspan_is, nesting_keywords);
        if (span_matches_any(it.key, jspan_is, map_keywords) || (nests && jspan_is_array(it.value)))
            for (struct jspan_iter item = jspan_iterate(it.value); jspan_next(&item);)
                loosen(walk, item.value);
        else if (nests)
            loosen(walk, it.value);
        /* Loosened branches may no longer exclude each other. */
        if (can_rename && jspan_is(it.key, "oneOf") &&
            (walk->edits->edits.len != edits_before ||
             (walk->refs_are_loose && span_has(it.value, "\"$ref\""))))
            buf_add_text(splice_replace(walk->edits, it.key), "\"anyOf\"");
    }
}

void schema_loosen(struct splice *edits, struct span schema, bool links)
{
    CLEANUP(splice_release) struct splice trial = {0};
    loosen(&(struct walk){&trial, links, false}, schema);
    if (!splice_is_empty(&trial))
        loosen(&(struct walk){edits, links, true}, schema);
}

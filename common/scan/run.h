/* Reads a run, which is the lines of base64 that make up one payload, and decides where it ends. */
#pragma once

#include "common/base/buf.h"
#include "common/media/formats.h"

enum {
    WRAP_WIDTH_MIN = 32
};

struct run_options {
    /* The text before the run, which may hold a prefix that its lines repeat. */
    struct span before;
    const struct media_format *format; /* if known, its structure says where the file ends */
    size_t symbols_max;                /* read only this many symbols; 0 reads all */
    size_t size_max;                   /* a larger file is measured, and not decoded */
    bool is_fragment;                  /* its start is missing, so any padding may end it */
};

enum ending {
    ENDING_UNKNOWN,
    ENDING_HERE,    /* the file's own structure ends where the run does */
    ENDING_MISSING, /* the run stops before its file does */
};

struct run {
    struct span text; /* with its padding */
    struct span gap;  /* what stands between its first two lines, if it has several */
    bool is_url_safe;
    size_t symbols;
    size_t padding;
    size_t size;
    struct span bytes; /* in `scratch`; absent when larger than `size_max` */
    enum ending ending;
};

/* Read the run that starts `text`. */
struct run run_read(struct span text, const struct run_options *options, struct buf *scratch);

/* Does a file of this format, which may be NULL, end where `bytes` do? */
enum ending run_ending(const struct media_format *format, struct span bytes);

/* Does `text` start with a tool's remark that it cut something out? */
bool run_is_cut_by(struct span text);

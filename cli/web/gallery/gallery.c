/* The page holds a record of each asset, which gallery.js shows. The files that a record names are
 * called HASH-SUFFIX.EXTENSION, so a later run reuses them. */
#include "cli/web/gallery/gallery.h"

#include <errno.h>

#include "cli/shared/output.h"
#include "cli/shared/search.h"
#include "cli/web/gallery/web_file.h"
#include "common/base/jdoc.h"
#include "common/base/limits.h"
#include "common/base/random.h"
#include "common/store/folder.h"

#define PAGE_START "<!doctype html>\n<!-- Written by agent-media gallery. -->\n"

static const char BODY[] =
#include "gallery.html.inc"
    ;
static const char STYLE[] =
#include "gallery.css.inc"
    ;
static const char SCRIPT[] =
#include "gallery.js.inc"
    ;

enum {
    THUMBNAIL_SIDE = 480, /* a card on a screen of double density */
    ORIGINALS_SHARE = 8,  /* in the store, downloads may copy 1/8 of its capacity */
    HASH_LEN = SHA256_TEXT_SIZE - 1
};

/* One of an asset's files, and the member of its record that holds the relative URL. */
struct version {
    const char *suffix;
    const char *member;
};

static const struct version FULL = {"full", "file"};
static const struct version SMALL = {"small", "thumbnail"};
static const struct version ORIGINAL = {"original", "original"};

struct gallery {
    struct store *store;
    struct path dir;
    bool in_store;  /* two levels down in it, so that the page can use the blobs themselves */
    json_t *in_use; /* a set of file names */
    uint64_t original_bytes; /* how much has been copied for downloads */
};

struct item {
    struct gallery *gallery;
    const struct asset *asset;
    json_t *record;
    struct buf bytes; /* read when first needed */
};

static void item_release(struct item *item)
{
    buf_release(&item->bytes);
}

static int locate(const struct item *item, struct version version, const char *extension,
                  struct path *path, struct error *err)
{
    return path_format(path, err, "%s/" GALLERY_FILES_DIR "/%s-%s.%s", item->gallery->dir.text,
                       item->asset->sha256, version.suffix, extension);
}

static void use(struct item *item, struct version version, const struct path *path)
{
    const char *url = path->text + strlen(item->gallery->dir.text) + 1;
    json_object_set_new(item->record, version.member, json_string(url));
    json_object_set_new(item->gallery->in_use, url + strlen(GALLERY_FILES_DIR "/"), json_null());
}

static bool reuse(struct item *item, struct version version)
{
    const char *extensions[] = {item->asset->media.extension, "jpg", "png", "webp", "js"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        struct path path;
        if (locate(item, version, extensions[i], &path, NULL) == 0 &&
            access(path.text, F_OK) == 0) {
            use(item, version, &path);
            return true;
        }
    }
    return false;
}

static bool read_bytes(struct item *item)
{
    struct error why;
    if (item->bytes.len || store_peek(item->gallery->store, item->asset, &item->bytes, &why) == 0)
        return true;
    output_warning("%s", why.text);
    return false;
}

static int write_file(struct item *item, struct version version, const struct picture *picture,
                      struct error *err)
{
    struct path path;
    TRY(locate(item, version, picture->media.extension, &path, err));
    TRY(file_make_dirs(path_parent(path.text).text, 0700, err));
    TRY(file_write(path.text, picture->bytes, FILE_REPLACE | FILE_UNSYNCED, err));
    use(item, version, &path);
    return 0;
}

static int use_blob(struct item *item, struct error *err)
{
    struct path blob;
    TRY(store_blob_path(item->gallery->store, item->asset, &blob, err));
    const char *in_store = blob.text + strlen(store_config(item->gallery->store)->dir);
    json_object_set_new(item->record, "file", json_sprintf("../..%s", in_store));
    return 0;
}

static int add_full(struct item *item, struct error *err)
{
    const struct asset *asset = item->asset;
    if (item->gallery->in_store && web_type_is_ready(&asset->media) &&
        strcmp(asset->blob_extension, asset->media.extension) == 0)
        return use_blob(item, err);
    if (reuse(item, FULL) || !read_bytes(item))
        return 0;
    CLEANUP(picture_release) struct picture file = {0};
    TRY(web_file_make(buf_span(&item->bytes), &asset->media, &file, err));
    return write_file(item, FULL, &file, err);
}

/* Without one, as for a small or undecodable image, the page shows the full file. */
static int add_thumbnail(struct item *item, struct error *err)
{
    const struct media *media = &item->asset->media;
    if (!media->width || reuse(item, SMALL) || !read_bytes(item))
        return 0;
    CLEANUP(picture_release) struct picture thumbnail = {0};
    if (image_thumbnail(buf_span(&item->bytes), media, THUMBNAIL_SIDE, &thumbnail, NULL) < 0 ||
        !thumbnail.changed)
        return 0;
    return write_file(item, SMALL, &thumbnail, err);
}

/* A script that hands the page the bytes, which is the only way for a page on disk to download
 * them. Where the full file is a converted copy, the original is not otherwise there, so it always
 * fits. */
static int add_original(struct item *item, struct error *err)
{
    const struct asset *asset = item->asset;
    struct gallery *gallery = item->gallery;
    if (gallery->in_store && web_type_is_ready(&asset->media)) {
        uint64_t room = (uint64_t)store_config(gallery->store)->capacity / ORIGINALS_SHARE;
        if (gallery->original_bytes + asset->size > room)
            return 0;
        gallery->original_bytes += asset->size;
    }
    json_object_set_new(
        item->record, "download_as",
        strchr(asset->file_name, '.')
            ? jdoc_string(asset->file_name)
            : jdoc_string(web_file_name(web_asset_name(asset), &asset->media).text));
    if (reuse(item, ORIGINAL) || !read_bytes(item))
        return 0;
    CLEANUP(picture_release) struct picture script = {.media.extension = "js"};
    buf_add_text(&script.storage, "receiveOriginal(\"");
    format_base64(&script.storage, buf_span(&item->bytes));
    buf_add_text(&script.storage, "\");\n");
    TRY(buf_check(&script.storage, err));
    script.bytes = buf_span(&script.storage);
    return write_file(item, ORIGINAL, &script, err);
}

/* An asset that cannot be read gets no files, and a warning. */
static int add_asset(struct gallery *gallery, const struct asset *asset, json_t *records,
                     struct error *err)
{
    CLEANUP(item_release) struct item item = {gallery, asset, .record = asset_to_json(asset)};
    if (json_array_append_new(records, item.record) < 0)
        return error_memory(err);
    if (asset_has_bytes(asset))
        TRY(add_full(&item, err));
    if (!json_object_get(item.record, FULL.member))
        return 0;
    TRY(add_original(&item, err));
    return add_thumbnail(&item, err);
}

/* They come newest first, so those get what room there is for originals. */
static int add_assets(struct gallery *gallery, const struct buf *list, json_t *records,
                      struct error *err)
{
    const struct asset *assets = BUF_ITEMS(list, struct asset);
    size_t count = BUF_COUNT(list, struct asset);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += assets[i].size;

    CLEANUP(progress_release) struct progress progress = {.label = "Making thumbnails"};
    uint64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(add_asset(gallery, &assets[i], records, err));
        progress_update(&progress, done += assets[i].size, total);
    }
    return 0;
}

/* Delete what earlier runs made for assets that this one did not add. */
static void prune(const struct gallery *gallery)
{
    struct path dir;
    if (path_format(&dir, NULL, "%s/" GALLERY_FILES_DIR, gallery->dir.text) < 0)
        return;
    CLEANUP(closedirp) DIR *files = opendir(dir.text);
    for (struct dirent *file; files && (file = readdir(files));) {
        if (strspn(file->d_name, "0123456789abcdef") != HASH_LEN)
            continue;
        struct span ending = span_of(file->d_name + HASH_LEN);
        bool is_ours = span_starts(ending, "-full.") || span_starts(ending, "-small.") ||
                       span_is(ending, "-original.js");
        if (is_ours && !json_object_get(gallery->in_use, file->d_name))
            unlinkat(dirfd(files), file->d_name, 0);
    }
}

static int write_page(const char *path, const json_t *records, struct error *err)
{
    CLEANUP(buf_release) struct buf json = {0};
    CLEANUP(buf_release) struct buf page = {0};
    jdoc_dump(&json, records, JSON_COMPACT);
    TRY(buf_check(&json, err));
    struct uuid_text nonce = random_uuid();
    buf_printf(&page,
               PAGE_START "<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                          "<meta http-equiv=\"Content-Security-Policy\" content=\""
                          "default-src 'none'; base-uri 'none'; img-src 'self' file: data:; "
                          "media-src 'self' file:; style-src 'nonce-%s'; script-src 'nonce-%s'\">\n"
                          "<style nonce=\"%s\">\n%s</style>\n%s",
               nonce.text, nonce.text, nonce.text, STYLE, BODY);
    /* With no "<" in the records, no text can end their element. */
    buf_add_text(&page, "<script type=\"application/json\" id=\"assets\">");
    for (struct span rest = buf_span(&json), part; span_next(&rest, '<', &part);) {
        buf_add(&page, part);
        buf_add_text(&page, rest.len ? "\\u003c" : "");
    }
    buf_add_text(&page, "</script>\n");
    buf_printf(&page, "<script type=\"module\" nonce=\"%s\">\n%s</script>\n", nonce.text, SCRIPT);
    TRY(buf_check(&page, err));
    return file_write(path, buf_span(&page), FILE_REPLACE | FILE_UNSYNCED, err);
}

static int choose_dir(struct store *store, const struct scope *scope, const char *output,
                      struct path *dir, struct error *err)
{
    if (output)
        return path_format(dir, err, "%s", output);
    TRY(store_open(store, err));
    /* A folder for each viewer, so that one gallery never replaces another. */
    struct sha256_text viewer = format_sha256(span_of(scope->name));
    return path_format(dir, err, "%s/" GALLERIES_DIR "/%.16s", store_config(store)->dir,
                       scope->is_person ? "all" : viewer.text);
}

static bool is_replaceable(const char *path)
{
    CLEANUP(buf_release) struct buf old = {0};
    return file_read_regular(path, 0, EVENT_SIZE_MAX, &old, NULL) == -ENOENT ||
           span_starts(buf_span(&old), PAGE_START);
}

int gallery_write(struct store *store, const struct scope *scope, const char *output, bool force,
                  struct path *index, struct error *err)
{
    CLEANUP(buf_release) struct buf list = {0};
    TRY(search_assets(store, scope, NULL, 0, &list, err));
    if (!list.len && scope->is_named)
        return error_set(err, -ENOENT,
                         "the scope %s has no assets, so nothing was written; 'agent-media ls "
                         "--json' gives each asset's scope",
                         scope->name);

    json_auto_t *in_use = json_object();
    json_auto_t *records = json_array();
    if (!in_use)
        return error_memory(err);
    struct gallery gallery = {.store = store, .in_store = !output, .in_use = in_use};
    TRY(choose_dir(store, scope, output, &gallery.dir, err));
    TRY(path_format(index, err, "%s/index.html", gallery.dir.text));
    TRY(file_make_dirs(gallery.dir.text, 0700, err));
    if (output && !force && !is_replaceable(index->text))
        return error_set(err, -EEXIST, "%s is not a gallery; pass --force to replace it",
                         index->text);
    TRY(add_assets(&gallery, &list, records, err));
    TRY(write_page(index->text, records, err));
    prune(&gallery);
    return 0;
}

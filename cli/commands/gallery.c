#include "cli/web/gallery/gallery.h"
#include "cli/shared/context.h"
#include "cli/shared/subprocess.h"

static int run(struct context *context)
{
    struct path index;
    TRY(gallery_write(context->store, &context->scope, context_flag(context, "output"),
                      context_flag(context, "force"), &index, &context->err));
    puts(index.text);
    fflush(stdout);
    return context_flag(context, "open") ? subprocess_open(index.text, &context->err) : 0;
}

const struct command command_gallery = {
    .name = "gallery",
    .group = GROUP_FILTERS,
    .summary = "write a page that shows the stored media, and print its path",
    .details = "The page needs no server and makes no outside request. By default it is written\n"
               "inside the store. With --output, the folder gets its own copy of each asset, so\n"
               "you can move or share it.",
    .flags =
        (const struct flag[]){
            {"output", "DIR", "write the gallery to this folder", 'o'},
            {"force", NULL, "replace an index.html that is not a gallery", 'f'},
            {"open", NULL, "show the page in the browser", 0},
            {0},
        },
    .run = run,
};

# The gallery's page is compiled in, so that the installed program needs no other file.

GALLERY_PARTS := $(patsubst %,$(BUILD)/gen/gallery.%.inc,html css js)

GENERATED += $(GALLERY_PARTS)

$(BUILD)/obj/cli/web/gallery/gallery.o: $(GALLERY_PARTS)

$(BUILD)/gen/gallery.%.inc: cli/web/gallery/gallery.%
	@mkdir -p $(@D)
	sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' $< >$@

// SPDX-License-Identifier: MIT
/* All text reaches the screen through this file. */
#include "top/text.h"

#include <wchar.h>
#include <wctype.h>

#include "common/escape.h"

struct glyph {
	wchar_t text[5];
	int width;
};

/* Zero-width characters other than accents are escaped too: some reverse the direction of a line.
 */
static struct glyph next_glyph(const char **text)
{
	unsigned char byte = **text;
	struct glyph glyph = { { byte }, 1 };
	size_t length = 1;

	if (byte >= 0x80) {
		length = look.unicode ? utf8_length(*text) : 0;
		glyph.width = length ? utf8_width(*text, length, glyph.text) : -1;
	}
	if (byte < ' ' || byte == 0x7f || glyph.width < 0 ||
	    (!glyph.width && !iswctype(glyph.text[0], wctype("combining")))) {
		glyph.width = swprintf(glyph.text, 5, L"\\x%02x", byte);
		length = 1;
	}
	*text += length;
	return glyph;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += next_glyph(&text).width;
	return width;
}

struct pen pen_at(int y)
{
	return (struct pen){ y, 0, y >= 0 && y < LINES ? COLS : 0 };
}

static void put_glyph(struct pen *pen, struct glyph glyph)
{
	mvaddwstr(pen->y, pen->x, glyph.text);
	pen->x += glyph.width;
}

/* Of a text that is too long, keep @tail_share percent of the room for its end. */
static void put_cut(struct pen *pen, attr_t attributes, const char *text, int tail_share)
{
	int room = pen->end - pen->x, left = text_width(text);
	int head_end = left <= room ? pen->end : pen->end - 1 - (room - 1) * tail_share / 100;
	bool cut = false;

	if (room <= 0)
		return;
	attrset(attributes);
	while (*text) {
		struct glyph glyph = next_glyph(&text);

		if (!cut && pen->x + glyph.width > head_end) {
			put_glyph(pen, (struct glyph){ { look.ellipsis }, 1 });
			cut = true;
		} else if (!cut || (left && left <= pen->end - pen->x)) {
			put_glyph(pen, glyph);
		}
		left -= glyph.width;
	}
}

void put(struct pen *pen, attr_t attributes, const char *text)
{
	put_cut(pen, attributes, text, 0);
}

void put_name(struct pen *pen, attr_t attributes, const char *text)
{
	put_cut(pen, attributes, text, 35);
}

void put_right(struct pen *pen, attr_t background, attr_t attributes, const char *text, int width)
{
	struct pen field = { pen->y, pen->x, pen->x + width };

	pad_to(&field, background, field.end - text_width(text));
	pad_to(&field, background, pen->x + 1);
	put_name(&field, attributes, text);
	pad_to(&field, background, field.end);
	pen->x = field.end;
}

void pad_to(struct pen *pen, attr_t attributes, int x)
{
	x = x < pen->end ? x : pen->end;
	if (x <= pen->x)
		return;
	attrset(A_NORMAL);
	mvhline(pen->y, pen->x, ' ' | attributes, x - pen->x);
	pen->x = x;
}

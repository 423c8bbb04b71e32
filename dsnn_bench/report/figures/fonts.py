"""Find installed fonts for the characters that Matplotlib's own font lacks."""

import functools
import logging
from contextlib import suppress


@functools.cache
def fonts_with(characters: str) -> list[str]:
    """Return the families of the installed fonts that can draw these characters.

    The system is searched afresh, because Matplotlib's own list of fonts may be out of date.
    """
    from matplotlib import font_manager

    # A fallback seldom has a bold face, and Matplotlib would say so for every title.
    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)
    families, wanted = [], set(characters)
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Bold" in path, path)):
        with suppress(OSError, RuntimeError, ValueError):  # Matplotlib cannot use this font.
            font = font_manager.get_font(path)
            if covered := {char for char in wanted if font.get_char_index(ord(char))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                wanted -= covered
    return families

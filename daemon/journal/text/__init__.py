"""The text of each line: its labels, and the model's reading where it has none.

These terms are used throughout:

    image    the pixels of a line, word or character, known by their digest
    region   a block, line, word or glyph of a stored page, with its outline
    target   what an id in a message refers to: an image, or one word in a line's image
    gap      the character U+FFFD in a label, which stands for untranscribed ink
    seq      the number of a journal entry
    step     something that the model must do because of an entry: learn or forget labels
    sender   the public key behind a message if it may only teach, and otherwise None

Start at `lookup.present`, which works out the text that users see.
"""

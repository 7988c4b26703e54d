"""Files that a user might attach."""

import io

from PIL import Image


def picture(size=(40, 30), kind="PNG", **options):
    output = io.BytesIO()
    Image.new("RGB", size, "teal").save(output, kind, **options)
    return output.getvalue()


def pdf(pages=1):
    first, *others = [Image.new("1", (60, 80), 1) for _ in range(pages)]
    output = io.BytesIO()
    first.save(output, "PDF", save_all=True, append_images=others)
    return output.getvalue()


def saved(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name

"""Qt reads the scale factor once, so each check draws in a process of its own."""

import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from tests.support.commands import CHECKOUT

DRAW = """
import sys
from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import QApplication
from desktop_chat.qt import controls, theme, welcome

app = QApplication([])
look = theme.Theme(app, "light", float(sys.argv[2]))
page, button = welcome.Welcome(), controls.flat_button("Stop", print, icon="stop")
window = controls.holder(controls.column(page, button))
window.show()
button.clearFocus()
for name, part in (("icon", button), ("logo", page.findChild(welcome._Logo))):
    window.grab(QRect(part.mapTo(window, QPoint()), part.size())).save(f"{sys.argv[1]}/{name}.png")
"""


def blurred_pixels(path):
    """On the way from the left edge to the solid colour inside. An enlarged bitmap has several."""
    image = QImage(str(path))
    line = [image.pixelColor(x, image.height() // 2).lightness() for x in range(image.width())]
    page, solid = line[0], min(line)
    assert page - solid > 80, "Nothing was drawn"
    return sum(solid + 8 < value < page - 8 for value in line[: line.index(solid)])


@pytest.mark.parametrize(("factor", "zoom"), [("1.5", "1"), ("2", "1"), ("2", "2")])
def test_icons_and_the_logo_have_sharp_edges(tmp_path, factor, zoom):
    environment = os.environ | {"QT_SCALE_FACTOR": factor}
    subprocess.run([sys.executable, "-c", DRAW, tmp_path, zoom], env=environment, cwd=CHECKOUT, check=True)
    assert QImage(str(tmp_path / "logo.png")).height() == 52 * float(factor) * float(zoom)
    assert blurred_pixels(tmp_path / "icon.png") <= 1 and blurred_pixels(tmp_path / "logo.png") <= 1

"""A child process: the real application, or a bare Qt window. It reports its first paint."""

import sys


def on_first_paint(window_class, then):
    def paint(window, event):
        if not hasattr(window, "was_painted"):
            from PySide6.QtCore import QTimer

            window.was_painted = True
            QTimer.singleShot(0, lambda: (print("{}", flush=True), then(window)))

    window_class.paintEvent = paint


def bare():
    from PySide6.QtWidgets import QApplication, QMainWindow, QPlainTextEdit

    class Window(QMainWindow):
        pass

    on_first_paint(Window, lambda window: None)
    app = QApplication([])
    window = Window()
    window.setCentralWidget(QPlainTextEdit())
    window.resize(1100, 780)
    window.show()
    app.exec()


def application(scene=None, *arguments):
    from desktop_chat.__main__ import open_window
    from desktop_chat.collector import collector_paused

    def start(window):
        if scene:
            from tests.benchmarks.scenes import play

            play(scene, window, arguments)

    # The product makes this import inside open_window, with the collector paused.
    with collector_paused():
        from desktop_chat.qt.window import MainWindow

        on_first_paint(MainWindow, start)
        open_window()


if __name__ == "__main__":
    {"bare": bare, "application": application}[sys.argv[1]](*sys.argv[2:])

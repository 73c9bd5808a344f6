"""Using plots as a person would."""

from PySide6.QtCore import QPointF, Qt


def shown(qtbot, widget, size=(900, 500)):
    qtbot.addWidget(widget)
    widget.resize(*size)
    with qtbot.waitActive(widget):
        widget.show()
        widget.activateWindow()
    return widget


def click_at(qtbot, graph, x, y):
    """`x` and `y` are in the data's units."""
    point = graph.canvas.mapFromScene(graph.box.mapViewToScene(QPointF(x, y)))
    qtbot.mouseClick(graph.canvas.viewport(), Qt.MouseButton.LeftButton, pos=point)


def press(qtbot, widget, *keys, modifier=Qt.KeyboardModifier.NoModifier):
    widget.setFocus()
    for key in keys:
        qtbot.keyClick(widget, key, modifier)


def keys_of(chart):
    return [key.name for key in chart.legend.keys]

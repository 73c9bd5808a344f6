from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt

from seedstation.common.progress import CurvePoint
from seedstation.gui.plots.diagrams import ConfusionMatrix, ProbabilityBars
from seedstation.gui.plots.model_plots import CurvesPlot, EvidencePlot, MapPlot
from seedstation.methods.results import Result
from tests.support.methods import lot_samples, tiny_method
from tests.support.plots import click_at, keys_of, press, shown


@pytest.fixture(scope="module")
def results():
    """One of a class, and one unknown."""
    return tiny_method().classify(lot_samples(["dry mouldy", "plastic"]))


def test_the_deciding_bands_lie_over_the_sample_and_its_class(qtbot, results):
    plot, result, method = shown(qtbot, EvidencePlot()), results[0], tiny_method()
    plot.show_result(result, method)
    assert keys_of(plot) == ["seed001", "References: dry mouldy", "Deciding bands"]
    assert any(band.low <= method.axis[result.evidence.argmax()] <= band.high for band in plot.bands)
    assert result.peaks[0].assignment in plot.read_out(result.peaks[0].wavenumber, 0)
    plot.grab()


def test_no_view_gives_a_class_or_a_number_for_an_unknown_sample(qtbot, results):
    plot, bars = shown(qtbot, EvidencePlot()), ProbabilityBars()
    for result in results:
        plot.show_result(result, tiny_method())
        bars.show_result(result)
    assert results[1].best_class
    assert (keys_of(plot), plot.bands, bars.bars) == (["seed002"], [], [])
    plot.show_result(Result.rejected("seed003", []), tiny_method())
    assert plot.empty


def test_probabilities_put_the_class_first_and_never_round_to_certainty(qtbot, results):
    bars = shown(qtbot, ProbabilityBars())
    bars.show_result(replace(results[0], probabilities={"dry healthy": 0.0001, "dry mouldy": 0.9999}))
    assert bars.accessibleDescription() == "dry mouldy: >99.9 %\ndry healthy: <0.1 %"
    bars.grab()


def test_the_map_shows_new_samples_among_the_references_and_picks_them(qtbot, results, tmp_path):
    plot = shown(qtbot, MapPlot())
    plot.show_results(tiny_method(), [])
    plot.show_results(tiny_method(), [*results, None, Result.rejected("seed003", [])])
    plot.select(["seed001"])
    *points, rings = plot.items
    assert sum(len(each.data) for each in points) == len(tiny_method().profiles.positions) + 2
    assert np.ravel(rings.getData()) == pytest.approx(results[0].map_position)
    with qtbot.waitSignal(plot.picked) as picked:
        click_at(qtbot, plot, *results[1].map_position)
    assert picked.args == ["seed002"]
    plot.save(tmp_path / "map.svg")
    assert "<image" not in (tmp_path / "map.svg").read_text(encoding="utf-8")


def test_a_cell_of_the_confusion_matrix_is_chosen_by_mouse_and_by_keyboard(qtbot):
    matrix = shown(qtbot, ConfusionMatrix())
    matrix.show_matrix(["dry", "soaked <b>"], [[9, 1], [3, 7]])
    qtbot.mouseClick(matrix.canvas, Qt.MouseButton.LeftButton, pos=matrix.cell_box(1, 0).center().toPoint())
    assert matrix.canvas.accessibleDescription() == "soaked <b> taken for dry: 3"
    with qtbot.waitSignal(matrix.picked) as picked:
        press(qtbot, matrix.canvas, Qt.Key.Key_Up, Qt.Key.Key_Up, Qt.Key.Key_Right)
    assert (picked.args, matrix.chosen) == ([0, 0], (0, 1))
    matrix.show_matrix([f"class {number}" for number in range(200)], np.eye(200, dtype=int))
    matrix.grab()


def test_each_fold_gets_its_own_curve_even_under_one_name(qtbot):
    plot = shown(qtbot, CurvesPlot("Loss", "loss"))
    for start in (1.0, 2.0):
        for epoch in range(1, 5):
            plot.add_point(CurvePoint("network", epoch, {"loss": start / epoch, "accuracy": 0.5}))
    qtbot.waitUntil(lambda: not plot.empty)
    assert [line.yData[0] for line in plot.items] == [1.0, 2.0]
    assert keys_of(plot) == ["On the training samples", "Earlier runs"]

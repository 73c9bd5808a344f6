import numpy as np

from seedstation.spectra.preprocessing import Emsc, example_positions, preview


def test_examples_are_the_selected_samples_and_a_spread_of_the_rest():
    names = [f"seed{number}" for number in range(3000)]
    assert example_positions(names, {"seed7"}) == [7, 0, 751, 1500, 2249, 2999]
    assert example_positions(names[:2], {"seed1"}) == [1, 0]
    assert example_positions([], set()) == []


def test_a_methods_steps_keep_what_they_learned_and_a_drafts_learn_anew():
    axis = np.arange(100.0)
    band = np.exp(-(((axis - 50) / 5) ** 2))
    step = Emsc().fitted(band[None])
    assert np.allclose(preview([step], axis, 3 * band[None], fitted=True)[1], band)
    assert np.allclose(preview([step], axis, 3 * band[None], fitted=False)[1], 3 * band)
